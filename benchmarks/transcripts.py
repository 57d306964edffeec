"""The figures in docs/transcripts.md. Tracks and words are kept in .cache/transcripts; delete them to start anew.

python -m benchmarks.transcripts separated [MODEL]    the tracks against the mixture; `tuning` set the constants
python -m benchmarks.transcripts stock [MODEL] [NAME]...  the same, with the mixture through transformers' pipeline
python -m benchmarks.transcripts calls [MODEL] [FOLDER]   from the mixture, against each person's own channel
python -m benchmarks.transcripts speakers [MODEL]     time for one recording, divided among ever more speakers
python -m benchmarks.transcripts memory [MODEL]       peak memory at two lengths

The reference is the same model's words for the sources, within the true turns. Times are CPU seconds on one thread,
without loading the model. FOLDER holds calls, each with mixture.flac, sources/ and reference.rttm.
"""

import pickle
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import soundfile as sf
import torch
import transformers

import speakerstitch
from benchmarks.main_job import MEASURED, TIGER
from speakerstitch import Line, Turn
from speakerstitch.evaluation.recording import Recording, find_recordings
from speakerstitch.evaluation.words import WordErrors, word_errors
from speakerstitch.transcripts.clips import RATE
from speakerstitch.transcripts.journal import Journal
from speakerstitch.transcripts.listening import Listener
from speakerstitch.transcripts.model_files import model_folder
from tests.support import sets
from tests.support.data import CACHE, DATA, SEPARATED_SETS
from tests.support.weights import campplus_onnx

KEPT = CACHE / "transcripts"
whisper = cache(speakerstitch.load_whisper)


def kept(folder, model, name, make):
    """What `make` gives, and its CPU seconds."""
    path = folder / f"{Path(model).name}-{name}.pickle"
    if not path.exists():
        whisper(model)
        started = time.process_time()
        path.write_bytes(pickle.dumps((make(), time.process_time() - started)))
    return pickle.loads(path.read_bytes())


def heard(model, files, turns):
    """Any files through the same steps as tracks."""
    with tempfile.TemporaryDirectory() as folder:
        listener = Listener(whisper(model), files, Journal(Path(folder, "journal"), ""), dict.fromkeys(files, "en"))
        return listener.lines(turns, max(sf.info(file).duration for file in files.values()))


def from_sources(folder, model, recording):
    """A source need not have its speaker's name in the RTTM, so it gets the turns in which it is loudest."""
    files, turns = dict(zip(recording.speakers, recording.source_files, strict=True)), true_turns(recording)
    if not files.keys() >= {turn.speaker for turn in turns}:
        sources = np.array([sf.read(file)[0] for file in files.values()])
        names = {}
        for name in {turn.speaker for turn in turns}:
            energy = sum(energies(sources, turn.start, turn.end) for turn in turns if turn.speaker == name)
            names[name] = recording.speakers[energy.argmax()]
        turns = [replace(turn, speaker=names[turn.speaker]) for turn in turns]
    return kept(folder, model, "sources", lambda: heard(model, files, turns))[0]


def from_tracks(folder, model):
    return kept(
        folder, model, "tracks", lambda: speakerstitch.transcribe(folder / "tracks", whisper(model), overwrite=True)
    )


def true_turns(recording):
    return speakerstitch.read_rttm(recording.folder / "reference.rttm")


def energies(sources, start, end):
    return np.square(sources[:, round(start * RATE) : round(max(end, start + 0.1) * RATE)]).sum(axis=1)


def to_true_speakers(words, recording):
    """Each word goes to whoever is loudest during it."""
    sources = np.array([sf.read(file)[0] for file in recording.source_files])
    return [Line(recording.speakers[energies(sources, a, b).argmax()], a, b, text) for a, b, text in words]


def mixture(folder, recording):
    if not (file := folder / "mixture.wav").exists():
        sf.write(file, sets.summed(recording), RATE, "FLOAT")
    return file


def by_our_steps(folder, model, recording):
    """The mixture's words and their cost. It is told when anyone talks, so it skips silence too."""
    file, turns = mixture(folder, recording), [replace(turn, speaker="all") for turn in true_turns(recording)]
    lines, seconds = kept(folder, model, "mixture", lambda: heard(model, {"all": file}, turns))
    return [word for line in lines for word in line.timed_words()], seconds


def by_transformers(folder, model, recording):
    """The same from its own long-form transcription with word times: greedy, with no second tries."""

    def make():
        pipeline = transformers.pipeline("automatic-speech-recognition", str(model_folder(model)), dtype=torch.float32)
        samples, started = sf.read(mixture(folder, recording), dtype="float32")[0], time.process_time()
        options = {"language": "en", "num_beams": 1, "temperature": 0.0}
        words = pipeline(samples, return_timestamps="word", generate_kwargs=options)["chunks"]
        timed = [(start, end or start, word["text"]) for word in words for start, end in [word["timestamp"]]]
        return timed, time.process_time() - started

    return kept(folder, model, "stock", make)[0]


def compare(model, group, names, baseline):
    print("| Recording | Words | Tracks | Mixture |\n|---|---|---|---|")
    totals = [(WordErrors(), 0)] * 2
    for name in names:
        recording = Recording(DATA / "separated" / name) if group == "real" else sets.recording(group, name)
        if not (out := (folder := KEPT / group / name) / "tracks").exists():
            speakerstitch.stitch(recording.segments_path, hop=3, encoder=f"onnx:{campplus_onnx()}", out=out)
        truth, (words, seconds) = from_sources(folder, model, recording), baseline(folder, model, recording)
        both = from_tracks(folder, model), (to_true_speakers(words, recording), seconds)
        print_row(name, row := [(word_errors(truth, lines), seconds) for lines, seconds in both])
        totals = [(a + b, s + t) for (a, s), (b, t) in zip(totals, row, strict=True)]
    print_row("All", totals)
    print(f"The tracks have {totals[0][0].errors / totals[1][0].errors:.0%} of the mixture's errors")


def separated(model="openai/whisper-base"):
    compare(model, "real", SEPARATED_SETS, by_our_steps)


def stock(model="openai/whisper-base", *names):
    compare(model, "real", names or SEPARATED_SETS, by_transformers)


def print_row(name, row):
    cells = (f"{errors.rate:.1%}, {seconds:.0f} s" for errors, seconds in row)
    print(f"| {name} | {row[0][0].words} | {' | '.join(cells)} |", flush=True)


def tuning(model="openai/whisper-base"):
    compare(model, "tuning-main", ["dense-2", "women-2", "meeting-4"], by_our_steps)


def calls(model="openai/whisper-base", corpus=None):
    """Without true words, the distance between the two transcripts bounds how far their cpWERs can differ."""
    for recording in find_recordings([Path(corpus)]) if corpus else [Recording(DATA / "conversations" / "bank-call")]:
        if not (folder := KEPT / "calls" / recording.name).exists():
            mixture = recording.folder / "mixture.flac"
            speakerstitch.separate(mixture, TIGER, encoder=f"onnx:{campplus_onnx()}", out=folder / "tracks")
        own, (lines, seconds) = from_sources(folder, model, recording), from_tracks(folder, model)
        apart = word_errors(own, lines)
        print(f"{recording.name}: {apart.errors} of {apart.words} words differ ({apart.rate:.1%}), {seconds:.0f} s")
        if (path := recording.folder / "reference.json").exists():
            truth = speakerstitch.read_transcript(path)
            print(f"  cpWER {word_errors(truth, lines).rate:.1%}; own channels {word_errors(truth, own).rate:.1%}")


def write_result(folder, seconds, count):
    """Read speech without a pause, given to each of `count` speakers in turn for 5 s."""
    files = sorted(DATA.glob("speech/eval/1272/*/*.opus"))[:12]
    speech = np.resize(np.concatenate([sf.read(file, dtype="float32")[0] for file in files]), seconds * RATE)
    turns = [Turn(start, start + 5, f"s{start // 5 % count}") for start in range(0, seconds, 5)]
    speakerstitch.separate(speech, "none", sample_rate=RATE, diarization=turns, encoder="builtin", out=folder)


def speakers(model="openai/whisper-tiny"):
    for count in (1, 4, 20):
        with tempfile.TemporaryDirectory() as folder:
            write_result(folder, 100, count)
            loaded, started = whisper(model), time.process_time()
            words = sum(len(line.word_times) for line in speakerstitch.transcribe(folder, loaded))
            print(f"{count} speakers: {time.process_time() - started:.1f} s, {words} words", flush=True)


def memory(model="openai/whisper-tiny"):
    for minutes in (8, 24):
        with tempfile.TemporaryDirectory() as folder:
            write_result(folder, 60 * minutes, 2)
            command = [sys.executable, "-m", "speakerstitch", "transcribe", folder, "--model", model]
            cpu, peak = map(float, subprocess.check_output([sys.executable, "-c", MEASURED, *command]).split()[-2:])
            print(f"{minutes} minutes: {peak / 1024:.0f} MB, {cpu:.0f} s", flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    {own.__name__: own for own in (separated, stock, tuning, calls, speakers, memory)}[sys.argv[1]](*sys.argv[2:])
