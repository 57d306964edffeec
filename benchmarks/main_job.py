"""The main job's figures in docs/results.md, with the real TIGER, segmenter and CAM++. Run them on an idle machine.

python -m benchmarks.main_job conversations    CPU time against the published loop, and DER against --where everywhere
python -m benchmarks.main_job separated        the same with SI-SDR; `tuning` has the recordings that set the constants
python -m benchmarks.main_job long tiger 1     memory and time for hours of 48 kHz stereo m4a; or `long none 0.5 5`

The published loop costs the same for every segment, so it is timed on one between every two commands.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
import soundfile as sf
import soxr
import torch

import speakerstitch
from speakerstitch.audio.cutting import expected_count
from speakerstitch.audio.reading import open_audio
from speakerstitch.evaluation.der import DiarizationErrors
from speakerstitch.evaluation.scoring import SiSdrSums
from speakerstitch.formats.alignment_file import read_alignment
from tests.support import real_sets
from tests.support.data import DATA
from tests.support.sets import recordings, summed
from tests.support.tiger import FOLDER, PlainTiger
from tests.support.weights import campplus_onnx

RATE = 16000
TIGER = f"tiger:{FOLDER}"
# A small process in between, since a child's peak memory starts at its parent's.
MEASURED = """
import resource, subprocess, sys
subprocess.check_call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def command(*arguments):
    """The CPU seconds, wall seconds and peak megabytes of a new process."""
    started, options = time.perf_counter(), ("--encoder", f"onnx:{campplus_onnx()}", "--overwrite")
    line = [sys.executable, "-c", MEASURED, sys.executable, "-m", "speakerstitch", *arguments, *options]
    cpu, peak = map(float, subprocess.check_output(line, text=True).split()[-2:])
    return cpu, time.perf_counter() - started, peak / 1024


class Yardstick:
    """CPU seconds for a segment. The published model's page faults are left out, which is in its favour."""

    def __init__(self):
        torch.set_num_threads(1)
        self._models, self._times = (PlainTiger(), speakerstitch.load_separator(TIGER)), []

    def sample(self, file):
        samples, times = sf.read(file, 4 * RATE, 10 * RATE, dtype="float32")[0], []
        for model in self._models:
            started = os.times().user
            model(samples)
            times.append(os.times().user - started)
        self._times.append(times)

    def report(self, segments, seconds):
        published, ours = np.mean(self._times, axis=0)
        print(f"A segment: {ours:.1f} CPU-s against {published:.1f} as published, {ours / published:.2f} of it")
        loop = segments * published
        print(f"The command: {seconds:.0f} CPU-s against {loop:.0f}, 1/{loop / seconds:.1f} of it")


def separated_share(out):
    placements = read_alignment(out / "alignment.json").placements
    return sum(end - start for start, end, gains in placements if any(gains[1:])) / placements[-1].end


def conversations(out):
    """Everywhere, the kept outputs of tests/support/real_sets.py are stitched, so that way has no time of its own."""
    yardstick, segments, totals = Yardstick(), 0, {}
    for real in real_sets.conversations():
        segments += expected_count(open_audio(real.file), 4, 3)
        ways = {
            "default": ["separate", real.file, "--separator", TIGER],
            "none": ["separate", real.file, "--separator", "none"],
            "everywhere": ["stitch", real.segments(), "--hop", "3", "--mixture", real.file],
        }
        for way, arguments in ways.items():
            seconds, *_ = command(*arguments, "-o", out)
            errors = real.errors(speakerstitch.read_rttm(out / "diarization.rttm"))
            before = totals.get(way, (0, DiarizationErrors()))
            totals[way] = before[0] + seconds, before[1] + errors
            tracks = f"{len(list(out.glob('speaker_*')))} of {real.speakers} speakers"
            print(f"{real.name} {way}: {seconds:.1f} CPU-s, DER {errors.rate:.1%}, {tracks}", flush=True)
        yardstick.sample(real.file)
    for way, (seconds, errors) in totals.items():
        print(f"| {way} | {seconds:.0f} | {errors.rate:.1%} | {errors.share(errors.confusion):.1%} |")
    yardstick.report(segments, totals["default"][0])


def si_sdr(out, recording):
    tracks, sums = np.array([sf.read(path)[0] for path in sorted(out.glob("speaker_*"))]), SiSdrSums()
    sums.add(tracks, recording.sources().read(0, tracks.shape[1]))
    return sums.mean()


def separated(out):
    """Everywhere, the outputs are the published model's, as stored: ours are within 40 dB of them."""
    yardstick, segments, seconds, scores = Yardstick(), 0, 0, []
    for recording in recordings("real"):
        sf.write(file := out / "mixture.wav", summed(recording), RATE, "FLOAT")
        command("stitch", recording.segments_path, "--mixture", file, "-o", out)
        everywhere = si_sdr(out, recording)
        yardstick.sample(file)
        segments += len(recording.oracle)
        seconds += command("separate", file, "--separator", TIGER, "-o", out)[0]
        scores.append((si_sdr(out, recording), everywhere))
        print(f"| {recording.name} | {separated_share(out):.0%} | {scores[-1][0]:.1f} | {everywhere:.1f} |", flush=True)
    print("| Mean | | {:.2f} | {:.2f} |".format(*np.mean(scores, axis=0)))
    yardstick.report(segments, seconds)


def tuning(out):
    for recording in recordings("tuning-main"):
        command("separate", recording.folder / "mixture.flac", "--separator", TIGER, "-o", out)
        print(f"| {recording.name} | {separated_share(out):.0%} | {si_sdr(out, recording):.1f} |", flush=True)


def write_long(path, hours):
    """The real conversations, one after the other and over again. Their packets are encoded once."""
    once = np.concatenate(
        [sf.read(file, dtype="float32")[0] for file in sorted(DATA.glob("conversations/*/mixture.flac"))]
    )
    wide = soxr.resample(once, RATE, 48000)
    with av.open(path, "w") as container:
        sound = container.add_stream("aac", 48000, layout="stereo", options={"aac_coder": "fast"})
        frame = av.AudioFrame.from_ndarray(np.array([wide, 0.8 * wide]), "fltp", "stereo")
        frame.sample_rate, frame.pts = 48000, 0
        packets = [bytes(packet) for packet in sound.encode(frame)]
        for index in range(round(hours * 3600 * 48000 / 1024)):
            packet = av.Packet(packets[index % len(packets)])
            packet.stream, packet.time_base, packet.duration = sound, sound.codec_context.time_base, 1024
            packet.pts = packet.dts = 1024 * index
            container.mux(packet)


def long(out, separator, *hours):
    separator = TIGER if separator == "tiger" else separator
    for length in hours:
        write_long(file := out / "long.m4a", float(length))
        cpu, wall, peak = command("separate", file, "--separator", separator, "-o", out)
        disk = sum(512 * path.stat().st_blocks for path in out.glob("*.wav")) / 2**20
        tracks = len(list(out.glob("speaker_*")))
        print(
            f"| {length} h | {cpu:.0f} CPU-s | {wall:.0f} s | {peak:.0f} MB | {tracks} tracks, {disk:.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        {own.__name__: own for own in (conversations, separated, tuning, long)}[sys.argv[1]](
            Path(folder), *sys.argv[2:]
        )
