import numpy as np
import pytest
import soxr
from pyannote.audio.pipelines import VoiceActivityDetection
from pyannote.audio.pipelines.speaker_diarization import DiarizeOutput
from pyannote.audio.pipelines.utils.hook import ArtifactHook, Hooks, ProgressHook, TimingHook
from pyannote.core import Annotation
from speakerstitch_pyannote import DynamicClustering, accelerate

from speakerstitch import InputError
from tests.support.pyannote_models import CamPlusPlus, stock_pipeline


class Listener:
    """Passes clips on to an encoder and counts their seconds. Every `broken`th clip gets NaN."""

    def __init__(self, embedding, broken=0):
        self.embedding, self.broken, self.seconds, self.clips = embedding, broken, 0, 0

    def __getattr__(self, name):
        return getattr(self.embedding, name)

    def __call__(self, waveforms, **masks):
        self.seconds, self.clips = self.seconds + waveforms.numel() / 16000, self.clips + 1
        return self.embedding(waveforms, **masks) * (np.nan if self.broken and self.clips % self.broken == 0 else 1)


@pytest.fixture
def fast(stock):
    return accelerate(stock)


@pytest.fixture(scope="module", params=["accelerate", "component"])
def either(request, stock):
    return accelerate(stock) if request.param == "accelerate" else DynamicClustering().install(stock_pipeline())


def assert_valid(output, speakers):
    assert isinstance(output, DiarizeOutput)
    assert len(output.speaker_diarization.labels()) in speakers
    assert output.speaker_embeddings.shape == (len(output.speaker_diarization.labels()), 192)
    assert np.isfinite(output.speaker_embeddings).all()
    assert not output.exclusive_speaker_diarization.get_overlap()


def test_conversation_is_diarized_and_only_disguises_are_encoded_twice(fast, sources, file_of, error_rate):
    fast._embedding = listener = Listener(fast._embedding)
    output = fast(file_of(sources.sum(axis=0)))
    assert_valid(output, [2])
    assert error_rate(output.speaker_diarization) < 0.15
    assert output.speaker_diarization.get_overlap()
    assert 0 < listener.seconds < sources.shape[1] / 16000 + 4 * 2


def test_reference_names_the_speakers_and_embeddings_follow_the_labels(fast, sources, file_of, reference):
    output = fast(file_of(sources.sum(axis=0)) | {"annotation": reference, "uri": "call"})
    assert output.speaker_diarization.labels() == ["man", "woman"]
    assert output.speaker_diarization.uri == output.exclusive_speaker_diarization.uri == "call"
    voices = fast._embedding(file_of(sources[:, : 11 * 16000])["waveform"][:, None])
    assert (output.speaker_embeddings @ voices.T).argmax(axis=0).tolist() == [0, 1]


def test_hooks_get_the_stock_steps_and_shapes(fast, stock, sources, file_of):
    steps, shapes = [], []
    for pipeline in (stock, fast):
        file = file_of(sources.sum(axis=0)[: 8 * 16000])
        with Hooks(ProgressHook(hidden=True), TimingHook(), ArtifactHook()) as hook:
            pipeline(file, hook=hook)
        steps.append(list(file["artifact"]))
        shapes.append([np.shape(file["artifact"][step])[1:] for step in steps[-1]])
    assert steps[0] == steps[1]
    assert shapes[0][:3] == shapes[1][:3]


def test_original_pipeline_is_left_alone(stock):
    before = stock.parameters(instantiated=True)
    fast = accelerate(stock).instantiate({"segmentation": {"min_duration_off": 0.7}, "clustering": {"new_person": 1}})
    assert stock.parameters(instantiated=True) == before
    assert (stock._segmentation.step, fast._segmentation.step) == (1, 2)
    assert fast._segmentation.model is stock._segmentation.model


def test_torch_encoder_another_rate_and_legacy_output(sources, file_of, error_rate):
    stereo = np.array([soxr.resample(source, 16000, 22050) for source in sources])
    found = accelerate(stock_pipeline(CamPlusPlus(), legacy=True, embedding_batch_size=8))(file_of(stereo, 22050))
    assert isinstance(found, Annotation)
    assert error_rate(found) < 0.15


@pytest.mark.parametrize("method", ["paper", "kmeans", "css"])
def test_other_methods_diarize(method, stock, sources, file_of, error_rate):
    output = accelerate(stock, method, segmentation_step=0.5)(file_of(sources.sum(axis=0)), num_speakers=2)
    assert_valid(output, [2])
    assert error_rate(output.speaker_diarization) < 0.5


def test_trials_share_their_embeddings(fast, sources, file_of):
    fast._embedding = listener = Listener(fast._embedding)
    fast.training, file = True, file_of(sources.sum(axis=0)[: 8 * 16000])
    first, seconds = fast(file), listener.seconds
    assert fast(file).speaker_diarization == first.speaker_diarization
    assert listener.seconds == seconds


@pytest.mark.parametrize("broken", [1, 2])
def test_nan_embeddings_give_a_valid_output(broken, fast, sources, file_of):
    fast._embedding = Listener(fast._embedding, broken)
    assert_valid(fast(file_of(sources.sum(axis=0)[: 10 * 16000])), [1, 2])


def test_silence_has_no_speakers(either, file_of):
    assert_valid(either(file_of(np.zeros(48000, np.float32)), num_speakers=2), [0])


@pytest.mark.parametrize("seconds", [0.3, 2])
def test_short_clip_gives_a_valid_output(seconds, either, sources, file_of):
    output = either(file_of(sources[1, 16000:][: int(seconds * 16000)]))
    assert_valid(output, [1] if seconds == 2 else [0, 1])


def test_one_speaker_stays_one(either, sources, file_of):
    assert_valid(either(file_of(sources[1, : 15 * 16000])), [1])


@pytest.mark.parametrize("asked", [8, 120])
def test_too_many_speakers_asked_for_gives_fewer_and_a_warning(asked, either, sources, file_of):
    with pytest.warns(UserWarning, match="speakers"):
        assert_valid(either(file_of(sources[1, : 4 * 16000]), num_speakers=asked), range(1, 8))


def test_max_speakers_is_honoured(fast, sources, file_of):
    assert_valid(fast(file_of(sources.sum(axis=0)[: 12 * 16000]), max_speakers=1), [1])


def test_what_cannot_be_accelerated_is_refused(stock):
    with pytest.raises(InputError, match="VoiceActivityDetection"):
        accelerate(VoiceActivityDetection(stock._segmentation.model))
    with pytest.raises(InputError, match="share of the window"):
        accelerate(stock, segmentation_step=2)
    with pytest.raises(InputError, match="no method 'dinamic'"):
        accelerate(stock, "dinamic")
