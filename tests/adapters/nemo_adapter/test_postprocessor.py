import numpy as np
import pytest
import torch
from speakerstitch_nemo import SortformerPostProcessor

from speakerstitch import InputError, ModelError
from speakerstitch.evaluation.recording import Recording
from speakerstitch.evaluation.scoring import judge
from speakerstitch.formats.rttm import read_rttm
from tests.support.data import ROOT, shared_data
from tests.support.nemo_formats import FRAME, as_lines, as_probabilities, as_rttm
from tests.support.sets import recording

CONVERSATION = Recording(ROOT / "examples" / "conversation")
CONVERSATION.about["hop"] = 3
SEGMENTS = list(CONVERSATION.segments())


def process(diarization, offset=0.0, **options):
    return SortformerPostProcessor(**options)(SEGMENTS, 16000, 3, diarization=diarization, offset=offset)


def test_true_turns_in_each_format_leave_under_a_tenth_wrong_with_four_speakers_and_three_outputs(tmp_path):
    shared_data()
    made = recording("reporting-counting", "count-4b")
    turns, segments = read_rttm(made.folder / "reference.rttm"), list(made.segments())
    (tmp_path / "saved.rttm").write_text(as_rttm(turns, "talk"))
    for saved in (as_lines(turns), tmp_path / "saved.rttm", as_probabilities(turns, made.duration)):
        result = SortformerPostProcessor()(segments, made.sample_rate, made.hop, diarization=saved)
        assert judge(result.alignment.labels, made.oracle).accuracy >= 0.9


@pytest.mark.parametrize("form", ["lines", "listed", "pair", "padded", ".txt", ".rttm", ".npy", ".pt"])
def test_lines_include_the_offset_and_probabilities_do_not(tmp_path, truth, form):
    lines, values, file = as_lines(truth, offset=100), torch.tensor(as_probabilities(truth, 40)), tmp_path / f"a{form}"
    save = {
        ".txt": lambda: file.write_text("\r\n".join(lines), encoding="utf-8-sig"),
        ".rttm": lambda: file.write_text(as_rttm(truth, "talk", offset=100)),
        ".npy": lambda: np.save(file, values),
        ".pt": lambda: torch.save([values], file),
    }
    save.get(form, list)()
    padded = torch.nn.functional.pad(values, (0, 0, 0, 300))
    saved = {"lines": lines, "listed": [lines], "pair": ([lines], [values]), "padded": padded}.get(form, file)
    result = process(saved, offset=100, frame=FRAME)
    assert judge(result.alignment.labels, CONVERSATION.oracle).wrong == 0
    assert result.notes == []


@pytest.mark.parametrize(
    ("places", "options", "words"),
    [
        (2, {"speakers": 3}, "has 3 speakers, but this Sortformer can tell only 2 apart"),
        (2, {"min_speakers": 3}, "has 3 speakers, but this Sortformer can tell only 2 apart"),
        (2, {}, "found 2 speakers, the most that it can tell apart"),
        (4, {"speakers": 3}, "has 3 speakers, but Sortformer found 2"),
    ],
)
def test_more_speakers_than_the_model_has_is_reported(truth, places, options, words):
    for result in (
        process(as_probabilities(truth, 40, places), **options),
        process(as_lines(truth), model_speakers=places, **options),
    ):
        (note,) = result.notes
        assert words in note


def test_probabilities_of_a_shorter_recording_are_reported(truth):
    (note,) = process(as_probabilities(truth, 20), frame=FRAME).notes
    assert "end at 20 s, but the segments at 40 s" in note


def test_another_method_needs_no_diarization():
    result = process(None, method="dynamic", encoder="builtin", speakers=2)
    assert judge(result.alignment.labels, CONVERSATION.oracle).wrong == 0


def test_what_cannot_be_right_is_refused(truth):
    with pytest.raises(InputError, match="no diarization"):
        process(None)
    with pytest.raises(InputError, match="results of 2 recordings"):
        process([as_lines(truth)] * 2)
    with pytest.raises(InputError, match="must include the offset"):
        process(as_lines(truth), offset=100)
    with pytest.raises(InputError, match="takes no diarization"):
        process(as_lines(truth), method="paper", encoder="builtin")
    with pytest.raises(ModelError, match="not available"):
        process(as_lines(truth), device="cuda:99")
