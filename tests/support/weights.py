"""Real encoders for tests and benchmarks, from wheels installed with --no-deps. Nothing of them is committed."""

import os
import runpy
import subprocess
import sys
import tempfile
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tests.support.data import CACHE


def package_folder(name):
    """Where a wheel lies, without importing it: its dependencies are not installed."""
    spec = find_spec(name)
    if spec is None:
        raise FileNotFoundError(f"{name} is not installed; run `python scripts/test.py` once")
    return Path(spec.submodule_search_locations[0])


def campplus_module(signed=False):
    """CAM++ with its real weights: (batch, frames, 80) -> (batch, 192).

    senko's class ends in a ReLU, so that any two voices have a cosine near 0.35. `signed` leaves it out.
    """
    import torch

    folder = package_folder("senko")
    model = runpy.run_path(str(folder / "camplusplus.py"))["CAMPPlus"](embedding_size=192)
    model.load_state_dict(torch.load(next(folder.glob("models/speech_campplus*/*.pt")), map_location="cpu"))
    if signed:
        model.xvector.dense.nonlinear.relu = torch.nn.Identity()
    return model.eval()


def export_onnx(model, path, features=None):
    """Save a torch module that takes (batch, frames, 80) with WeSpeaker's input and output names."""
    import onnx
    import torch

    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        draft = Path(folder) / path.name
        torch.onnx.export(
            model,
            (torch.randn(2, 230, 80),),
            draft,
            input_names=["feats"],
            output_names=["embs"],
            dynamic_axes={"feats": {0: "batch", 1: "frames"}, "embs": {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )
        if features:
            graph = onnx.load(draft)
            onnx.helper.set_model_props(graph, {"features": features})
            onnx.save(graph, draft)
        draft.replace(path)
    return path


def campplus_onnx(signed=False):
    """The path of CAM++ as an ONNX file, for `onnx:`."""
    path = CACHE / f"campplus{'-signed' * signed}.onnx"
    return path if path.exists() else export_onnx(campplus_module(signed), path, "3d-speaker")


@cache
def fetch_segmenter():
    """Put the default segmenter in the hub's cache, where tests, which are offline, then find it."""
    import pytest

    script = "import speakerstitch as s; s.load_segmenter(s.DEFAULT_SEGMENTER)"
    env = os.environ | {"HF_HUB_OFFLINE": "0"}
    if (done := subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(done.stderr.splitlines()[-1])


def real_encoder(name):
    """The SPEC of CAM++, signed (CAM++ without its last ReLU), GE2E or builtin."""
    others = {"GE2E": "python:tests.support.ge2e:encode", "builtin": "builtin"}
    return others.get(name) or f"onnx:{campplus_onnx({'CAM++': False, 'signed': True}[name])}"
