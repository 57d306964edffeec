"""The default encoder, from a stand-in for the hub that serves its architecture with random weights."""

import socket
from contextlib import contextmanager

import numpy as np
import pytest
import torch

from speakerstitch import InputError, load_encoder, stitch
from speakerstitch.core.arrays import unit_length
from speakerstitch.core.settings import DEFAULT_ENCODER
from tests.support import example
from tests.support.command import assert_refused
from tests.support.hub import hub, run_with_hub
from tests.support.weights import export_onnx

DEFAULT_PATH = "/Wespeaker/wespeaker-voxceleb-resnet34-LM/resolve/main/voxceleb_resnet34_LM.onnx"


@pytest.fixture(scope="module")
def resnet(tmp_path_factory):
    from pyannote.audio.models.embedding.wespeaker.resnet import ResNet34

    class Embedding(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.resnet = ResNet34(80, 256, two_emb_layer=False)

        def forward(self, features):
            return self.resnet(features)[1]

    torch.manual_seed(0)
    return export_onnx(Embedding().eval(), tmp_path_factory.mktemp("hub") / "resnet34.onnx")


def stitch_by_default(folder, address, out="out"):
    segments = example.write_segments(folder / "in", 2)
    return run_with_hub(address, folder, "stitch", segments, "--hop", 3, "-o", folder / out)


def test_the_default_encoder_is_downloaded_once(tmp_path, resnet):
    with hub({DEFAULT_PATH: resnet.read_bytes()}) as (address, requests):
        first = stitch_by_default(tmp_path, address)
        assert first.returncode == 0, first.stderr
        assert requests.count(("GET", DEFAULT_PATH)) == 1
        assert "note:" not in first.stdout
        requests.clear()
        assert stitch_by_default(tmp_path, address, "again").returncode == 0
        assert requests == []


def test_timeouts_that_mean_for_ever_do_not_stop_a_download(tmp_path, resnet, monkeypatch):
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", str(10**10))
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", str(10**10))
    with hub({DEFAULT_PATH: resnet.read_bytes()}) as (address, _):
        done = stitch_by_default(tmp_path, address)
    assert done.returncode == 0, done.stderr


def test_embeddings_equal_those_of_pyannotes_wrapper(resnet):
    from pyannote.audio.pipelines.speaker_verification import ONNXWeSpeakerPretrainedSpeakerEmbedding as Wrapper

    clips = example.segments()[1][:, : example.RATE]
    expected = Wrapper(str(resnet))(torch.tensor(clips[:, None]))
    found = load_encoder(f"onnx:{resnet}")(list(clips))
    assert found.shape == (2, 256)
    # Random weights put all embeddings close together, so the error is judged against the distance between two.
    assert np.abs(unit_length(found) - unit_length(expected)).max() < 0.01 * np.ptp(unit_length(expected), axis=0).max()


@contextmanager
def nobody_listening():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}", []


@pytest.mark.parametrize("server", [lambda: hub({}), nobody_listening], ids=["not found", "unreachable"])
def test_a_failed_download_names_the_ways_out_and_switches_to_nothing(tmp_path, server):
    with server() as (address, _):
        assert_refused(stitch_by_default(tmp_path, address), "could not download", "--encoder builtin", "onnx:FILE")
    assert not (tmp_path / "out").exists()


def test_a_hub_spec_needs_three_parts():
    with pytest.raises(InputError, match="hub:OWNER/REPO/FILE"):
        load_encoder("hub:owner/repository")


@pytest.mark.hub
def test_the_real_default_encoder_stitches_the_example():
    result = stitch(example.SEGMENTS, hop=3, encoder=DEFAULT_ENCODER)
    assert len(result.speakers) == 2
    assert min(map(example.snr, result.tracks.values(), example.sources()[:, : result.length])) > 15
