import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile as sf

from speakerstitch import InputError, enroll, stitch
from speakerstitch.core.voiceprint import Voiceprint
from speakerstitch.evaluation.acoustics import telephoned
from speakerstitch.evidence.colour import lacks_treble
from speakerstitch.formats.rttm import read_rttm
from speakerstitch.formats.voices_file import add_voices, read_voices
from speakerstitch.pipeline.naming.voiceprints import Voiceprints
from tests.support.command import assert_refused, run_here
from tests.support.data import shared_data
from tests.support.docs import run_snippets
from tests.support.example import RATE, SEGMENTS, segments, sources, spectrum
from tests.support.separated import campplus, separated
from tests.support.sets import longest_chapter

WOMAN = SEGMENTS.parent / "sources" / "woman.flac"
FORMAT_1 = """{"format": 1,
 "encoder": {"name": "builtin", "signature": [0.6, 0.8]},
 "people": {
  "Zoë": [{"likeness": 0.7, "mean": [0.5, 0.25]}, {"likeness": 0.6, "mean": [0.25, 0.5]}]
 }}
"""


def test_format_1_opens_whole(tmp_path):
    (tmp_path / "voices.json").write_text(FORMAT_1, encoding="utf-8-sig", newline="\r\n")
    voices = read_voices(tmp_path / "voices.json")
    assert (voices.encoder, voices.signature.tolist()) == ("builtin", pytest.approx([0.6, 0.8]))
    prints = [(own.mean.tolist(), *own[1:]) for own in voices.people["Zoë"]]
    assert prints == [([0.5, 0.25], 0.7, None, None, False), ([0.25, 0.5], 0.6, None, None, False)]


def test_adding_to_a_file_keeps_old_prints_as_they_were_and_new_ones_whole(tmp_path):
    (file := tmp_path / "voices.json").write_text(FORMAT_1, encoding="utf-8")
    added = Voiceprint.of(np.array([[1, 0], [0.6, 0.8]]), np.array([[0, 1], [0.6, 0.8]]))._replace(no_treble=True)
    add_voices(file, replace(read_voices(file), people={"Ada": [added]}))
    assert json.loads(file.read_bytes())["people"]["Zoë"] == json.loads(FORMAT_1)["people"]["Zoë"]
    (stored,) = read_voices(file).people["Ada"]
    assert [*stored.mean, stored.clips, *stored.narrow.mean] == pytest.approx([0.8, 0.4, 2, 0.3, 0.9])
    assert stored.no_treble


@pytest.mark.parametrize("field", ['"clips": 0', '"clips": "two"', '"narrow": 1', '"narrow": {"likeness": 0.5}'])
def test_a_damaged_print_is_refused(tmp_path, field):
    (file := tmp_path / "voices.json").write_text(FORMAT_1.replace('"likeness"', f'{field}, "likeness"'), "utf-8")
    with pytest.raises(InputError, match=r"voices\.json is not a voices file"):
        read_voices(file)


@pytest.mark.parametrize("phoned", ["enrolment", "recording"])
def test_someone_is_named_with_a_telephone_on_one_side_only(tmp_path, phoned):
    def speech(name, side):
        files = longest_chapter(sorted((shared_data() / "speech" / "eval" / name).rglob("*.opus")))
        whole = np.concatenate([sf.read(file, dtype="float32")[0] for file in files[:16]])
        part = whole[: 30 * RATE] if side == "enrolment" else whole[-32 * RATE :]
        return telephoned(part).astype(np.float32) if side == phoned else part

    options = {"voices": tmp_path / "voices.json", "encoder": campplus()}
    for name in ("1988", "2277"):
        enroll(name, speech(name, "enrolment"), sample_rate=RATE, **options)
    heard = np.concatenate([speech(name, "recording") for name in ("1988", "6313")]).reshape(-1, 1, 4 * RATE)
    assert stitch(heard, RATE, 4, speakers=2, **options).speakers == ["1988", "speaker_00"]


def test_a_stranger_from_another_telephone_call_gets_no_name(tmp_path):
    def phoned(name):
        turns = read_rttm(shared_data() / "conversations" / name / "reference.rttm")
        samples = telephoned(sf.read(shared_data() / "conversations" / name / "mixture.flac")[0]).astype(np.float32)
        own = [samples[round(turn.start * RATE) : round(turn.end * RATE)] for turn in turns if turn.speaker == "A"]
        return np.concatenate(own)

    options = {"voices": tmp_path / "voices.json", "encoder": campplus()}
    enroll("Ada", phoned("jengkek-001"), sample_rate=RATE, **options)
    found = [
        stitch(phoned(name)[: 12 * RATE].reshape(-1, 1, 4 * RATE), RATE, 4, speakers=1, **options).speakers
        for name in ("jengkek-001", "intro-001", "liau-001")
    ]
    assert found == [["Ada"], ["speaker_00"], ["speaker_00"]]


def test_a_real_call_lacks_treble_and_a_microphone_does_not():
    files = [shared_data() / "conversations" / name / "mixture.flac" for name in ("bank-call", "jengkek-001")]
    assert [lacks_treble([sf.read(file)[0]]) for file in [*files, WOMAN]] == [True, False, False]


@pytest.mark.parametrize("scale", [1.0, 1.55])
@pytest.mark.parametrize(("cosine", "name"), [(0.45, "speaker_00"), (0.4, "speaker_01")])  # distances of 0.2 and 0.4
def test_two_numbered_strangers_are_joined_as_warily_with_any_encoder(scale, cosine, name):
    known = Voiceprints("any", np.ones(1), {"speaker_00": [Voiceprint(np.ones(1), 0.5)]}, scale)
    assert known.number_for([Voiceprint(np.array([cosine]), 0.5)], []) == name


def test_two_entries_given_one_name_are_one_person(tmp_path):
    twice = FORMAT_1.replace('"Zoë": [', '"Zoë": [{"likeness": 0.5, "mean": [1, 0]}], "Zoë": [')
    (tmp_path / "voices.json").write_text(twice, encoding="utf-8")
    assert len(read_voices(tmp_path / "voices.json").people["Zoë"]) == 3


def test_known_people_are_named_strangers_are_not_and_the_absent_get_no_track(tmp_path):
    for name in ("84", "777", "1462", "251"):  # the first two are in the meeting; enrolment is dry, the meeting is not
        utterances = sorted((shared_data() / "speech" / "eval" / name).rglob("*.opus"))[-3:]
        audio = np.concatenate([sf.read(file, dtype="float32")[0] for file in utterances])
        enroll(name, audio, tmp_path / "voices.json", sample_rate=RATE, encoder=campplus())
    real = separated("meeting-4")
    result = stitch(real.segments, RATE, 3, speakers=4, voices=tmp_path / "voices.json", encoder=campplus())
    assert sorted(result.speakers) == ["777", "84", "speaker_00", "speaker_01"]
    for name in ("84", "777"):
        assert np.corrcoef(result.tracks[name], real.sources[real.recording.speakers.index(name)])[0, 1] > 0.9


def test_parts_of_a_recording_share_their_speakers(tmp_path):
    real, options = separated("call-2"), {"speakers": 2, "save_voices": tmp_path / "cast.json", "encoder": campplus()}
    owners = []
    for first, last in ((0, 20), (22, 42), (42, 61)):
        tracks = stitch(real.segments[first:last], RATE, 3, **options).tracks
        owners.append({n: (real.sources[:, first * 3 * RATE :][:, : len(t)] @ t).argmax() for n, t in tracks.items()})
    assert owners[0] == owners[1] == owners[2]
    assert [len(prints) for prints in read_voices(tmp_path / "cast.json").people.values()] == [3, 3]


def test_a_stranger_never_takes_the_name_of_an_absent_saved_speaker(tmp_path):
    woman, man = ([source[None, start : start + 4 * RATE] for start in range(0, 640000, 64000)] for source in sources())
    options = {"save_voices": tmp_path / "cast.json", "encoder": "builtin"}
    names = [stitch(alone, RATE, 4, speakers=1, **options).speakers for alone in (woman, man, woman)]
    assert names == [["speaker_00"], ["speaker_01"], ["speaker_00"]]


@pytest.mark.parametrize("name", ["../../Zoë O'Neil", "CON", "unassigned", "a\tb\nc", "<NA>", "speaker_00", "é" * 300])
def test_any_name_gives_a_safe_file_and_a_valid_rttm(tmp_path, name):
    voices, out = tmp_path / "voices.json", tmp_path / "out"
    assert not run_here("enroll", name, WOMAN, "--voices", voices, "--encoder", "builtin").returncode
    options = ("--hop", 3, "--speakers", 2, "--voices", voices, "--encoder", "builtin", "-o", out)
    assert not run_here("stitch", SEGMENTS, *options).returncode
    tracks = json.loads((out / "alignment.json").read_text(encoding="utf-8"))["tracks"]
    assert len({path.name.casefold() for path in out.glob("*.wav")}) == 3
    assert np.corrcoef(sf.read(out / tracks[name])[0], sources()[0])[0, 1] > 0.99
    assert {f"{turn.speaker}.wav" for turn in read_rttm(out / "diarization.rttm")} == set(tracks.values())


def test_another_encoder_is_refused_and_the_file_is_kept(tmp_path):
    voices = tmp_path / "voices.json"
    enroll("Ada", WOMAN, voices, encoder="builtin")
    before = voices.read_bytes()
    with pytest.raises(InputError, match=r"voices\.json was made with another encoder \(builtin\)"):
        enroll("Bo", WOMAN, voices, encoder=spectrum)
    with pytest.raises(InputError, match="another encoder"):
        stitch(segments(), RATE, 3, voices=voices, encoder=spectrum, out=tmp_path / "out")
    assert voices.read_bytes() == before
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("my notes", "is not a voices file"),
        ("[]", "is not a voices file"),
        (FORMAT_1.replace('"format": 1', '"format": 2'), "has format 2"),
        (FORMAT_1.replace("[0.5, 0.25]", "[0.5]"), "'Zoë' is damaged"),
    ],
)
def test_a_file_that_is_something_else_is_named_and_left_alone(tmp_path, text, cause):
    (tmp_path / "voices.json").write_text(text, encoding="utf-8")
    done = run_here("enroll", "Ada", WOMAN, "--voices", tmp_path / "voices.json", "--encoder", "builtin")
    assert_refused(done, "voices.json", cause)
    assert (tmp_path / "voices.json").read_text(encoding="utf-8") == text


def test_silence_is_no_voiceprint(tmp_path):
    sf.write(tmp_path / "quiet.wav", np.zeros(5 * RATE), RATE)
    done = run_here("enroll", "Ada", tmp_path / "quiet.wav", "--voices", tmp_path / "v.json", "--encoder", "builtin")
    assert_refused(done, "quiet.wav", "too little")
    assert not (tmp_path / "v.json").exists()


def test_the_page_on_names_runs(tmp_path):
    sf.write(tmp_path / "ada.wav", sources()[0], RATE)
    assert "Ada" in run_snippets("docs/names.md", tmp_path, {"segments": segments()})["result"].tracks


def alone(person, **options):
    parts = [sources()[person][None, start : start + 4 * RATE] for start in range(0, 640000, 64000)]
    return stitch(parts, RATE, 4, speakers=1, encoder="builtin", **options)


def test_a_stranger_whose_number_another_run_took_meanwhile_gets_the_next(tmp_path):
    def meanwhile(*_):
        if not cast.exists():
            alone(0, save_voices=cast)

    cast = tmp_path / "cast.json"
    assert "speaker_00 is speaker_01" in alone(1, save_voices=cast, progress=meanwhile).notes[-1]
    assert [alone(person, voices=cast).speakers for person in (0, 1)] == [["speaker_00"], ["speaker_01"]]


def test_the_strangers_of_two_files_stay_apart(tmp_path):
    files = tmp_path / "a.json", tmp_path / "b.json"
    for person, file in enumerate(files):
        alone(person, save_voices=file)
    for _ in range(2):
        assert alone(0, voices=files[0], save_voices=files[1]).speakers == ["speaker_01"]
    assert {name: len(own) for name, own in read_voices(files[1]).people.items()} == {"speaker_00": 1, "speaker_01": 2}
