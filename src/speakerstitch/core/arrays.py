"""Small array helpers, and the bridge to torch, which is never imported unless the caller already has."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from speakerstitch.core.errors import InputError
from speakerstitch.core.limits import MAX_AMPLITUDE
from speakerstitch.core.types import Booleans, Floats, Integers


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def to_numpy(value: Any) -> Any:
    """A tensor on any device, or a list of them, as NumPy; anything else as it is."""
    if is_tensor(value):
        value = value.detach().cpu()
        return (value.float() if value.is_floating_point() else value).numpy()
    if isinstance(value, list | tuple) and value and is_tensor(value[0]):
        return [to_numpy(item) for item in value]
    return value


def as_floats(value: Any, name: str) -> Floats:
    """Any array, tensor or nested list as float32."""
    try:
        return np.asarray(to_numpy(value), dtype=np.float32)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} is not an array of numbers: {error}") from error


def as_samples(value: Any, name: str) -> Floats:
    """Finite float32 audio. 16- and 32-bit integers are PCM, and are scaled to [-1, 1)."""
    value = to_numpy(value)
    samples = as_floats(value, name)
    if isinstance(value, np.ndarray) and value.dtype in (np.int16, np.int32):
        samples = samples / np.float32(-np.iinfo(value.dtype).min)
    if not -MAX_AMPLITUDE <= samples.min(initial=0) <= samples.max(initial=0) <= MAX_AMPLITUDE:
        fault = f"samples beyond {MAX_AMPLITUDE:.1e}" if np.isfinite(samples).all() else "NaN or infinite samples"
        raise InputError(f"{name} has {fault}")
    return samples


def is_module(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def call_model(model: Callable[[Any], Any], inputs: Floats | list[Floats], tensors: bool = False) -> Any:
    """Call a user's model. A torch module, or a method of one, runs in evaluation mode on tensors on its own device."""
    torch = sys.modules.get("torch")
    if torch is None:
        return model(inputs)
    owner: Any = getattr(model, "__self__", model)
    device, training = None, []
    if is_module(owner):
        tensors, device = True, next((weight.device for weight in owner.parameters()), None)
        training = [layer for layer in owner.modules() if layer.training]
    try:
        for layer in training:
            layer.training = False
        with torch.no_grad():
            if not tensors:
                return model(inputs)
            if isinstance(inputs, list):
                return model([torch.tensor(item, device=device) for item in inputs])
            return model(torch.tensor(inputs, device=device))
    finally:
        for layer in training:
            layer.training = True


def unit_length(vectors: Floats) -> Floats:
    """Scale along the last axis to length 1. Zero vectors stay zero."""
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(norms > 0, norms, 1)


def fit_length(samples: Floats, length: int) -> Floats:
    """Trim or zero-pad the last axis."""
    missing = length - samples.shape[-1]
    if missing <= 0:
        return samples[..., :length]
    return np.concatenate([samples, np.zeros((*samples.shape[:-1], missing), samples.dtype)], axis=-1)


def sums_by(groups: Integers, values: Floats, count: int = 0) -> Floats:
    """The sum of the values in each group, for `count` groups at least."""
    return np.bincount(groups, values, count).astype(np.float64, copy=False)


def row_sums_by(groups: Integers, rows: Floats, weights: Floats) -> Floats:
    """The weighted sum of the rows in each group. The groups are in order, and none is empty."""
    return np.add.reduceat(rows * weights[:, None], np.flatnonzero(np.diff(groups, prepend=-1)))


def moving_mean(values: Floats, size: int) -> Floats:
    """The mean of `size` rows around each, with the ends mirrored."""
    padded = np.pad(values, [(size // 2 + 1, (size - 1) // 2)] + [(0, 0)] * (values.ndim - 1), "symmetric")
    sums = np.cumsum(padded, axis=0, dtype=np.float64)
    return ((sums[size:] - sums[:-size]) / size).astype(values.dtype)


def runs(mask: Booleans) -> Integers:
    """(runs, 2): the start and the exclusive end of each stretch of True."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)
