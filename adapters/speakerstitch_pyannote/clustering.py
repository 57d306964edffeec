"""The clustering step of pyannote's pipelines, done by one of the core's methods."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from pyannote.audio.pipelines.clustering import BaseClustering
from pyannote.audio.pipelines.utils.diarization import set_num_speakers
from pyannote.pipeline import Pipeline
from pyannote.pipeline.parameter import Uniform

from speakerstitch import InputError
from speakerstitch.alignment.embedded.samples import find_speakers
from speakerstitch.alignment.embedded.splitting import SPLIT_DISTANCE
from speakerstitch.alignment.method import load_method
from speakerstitch.core.arrays import unit_length
from speakerstitch.core.limits import MAX_SPEAKERS
from speakerstitch.core.types import UNASSIGNED, Floats, Integers
from speakerstitch_pyannote.outputs import windows_of

NO_CLUSTER = -2  # pyannote would take our -1 for its last cluster
SEGMENTATION_DEFAULTS = {"min_duration_off": 0.0, "threshold": 0.5}  # only models without a powerset have the latter

AnyPipeline = TypeVar("AnyPipeline", bound=Pipeline)


def speaker_range(count: int | None, fewest: int | None, most: int | None) -> tuple[int, int]:
    """pyannote's three arguments -> the fewest and the most speakers, within what the core can find."""
    _, low, high = set_num_speakers(count, fewest, most)
    return int(min(low, MAX_SPEAKERS)), int(min(high, MAX_SPEAKERS))


class TunableMethod(Pipeline):
    """A method's name, or a method. `dynamic` has the hyper-parameter `new_person`, which starts at its own value."""

    def __init__(self, method: Any = "dynamic") -> None:
        super().__init__()
        self._method: Any = load_method(method)
        self._tunable = hasattr(self._method, "new_person")
        if self._tunable:
            self.new_person = Uniform(0.2, 1.5)
        self.instantiate(TunableMethod.default_parameters(self))

    def default_parameters(self) -> dict[str, float]:
        return {"new_person": self._method.new_person} if self._tunable else {}

    @property
    def method(self) -> Any:
        """With the present hyper-parameters."""
        return replace(self._method, new_person=self.new_person) if self._tunable else self._method


class DynamicClustering(TunableMethod, BaseClustering):
    """For `SpeakerDiarization` and `SpeechSeparation`: `DynamicClustering().install(pipeline)`.

    Its hyper-parameters are distances from which two voices are two people, so lower values find more speakers:
    `new_person` is the `dynamic` method's, and `split_distance` acts on recordings with little speech.
    """

    expects_num_clusters = False

    def __init__(self, method: Any = "dynamic") -> None:
        super().__init__(method)
        if self._tunable:
            self.split_distance = Uniform(0.0, 1.0)
        self.instantiate(self.default_parameters())

    def default_parameters(self) -> dict[str, float]:
        tunable = super().default_parameters()
        return tunable and {**tunable, "split_distance": SPLIT_DISTANCE}

    def install(self, pipeline: AnyPipeline) -> AnyPipeline:
        """Replace the pipeline's clustering, and what it had noted of the old one. Returns the same pipeline."""
        check_pipeline(pipeline)
        pipeline.clustering, pipeline.klustering, pipeline._expects_num_speakers = self, type(self).__name__, False
        fill_defaults(pipeline.segmentation, SEGMENTATION_DEFAULTS)
        return pipeline

    def __call__(  # type: ignore[override]
        self,
        embeddings: Floats,
        segmentations: Any,
        num_clusters: int | None = None,
        min_clusters: int | None = None,
        max_clusters: int | None = None,
        frames: Any = None,
        **_: Any,
    ) -> tuple[Integers, Floats, Floats]:
        """embeddings: (windows, local speakers, dimension). segmentations: binary (windows, frames, local speakers).

        Returns (windows, local speakers) labels, -2 for none; (windows, local speakers, speakers) scores, which are
        one plus the cosine; and (speakers, dimension) centroids, on the embeddings' own scale.
        """
        windows = windows_of(segmentations, frames)
        if embeddings.ndim != 3 or embeddings.shape[:2] != windows.seconds.shape:
            expected = "({}, {}, dimension)".format(*windows.seconds.shape)
            raise InputError(f"the embeddings have the shape {embeddings.shape}, but the segmentations need {expected}")
        # An idle local speaker is NaN with some encoders, and an ordinary vector with others.
        known = (windows.seconds > 0) & np.isfinite(embeddings).all(axis=2)
        unit = embeddings.astype(np.float32)
        unit[~known] = 0
        unit = unit_length(unit)

        fewest, most = speaker_range(num_clusters, min_clusters, max_clusters)
        split_distance = getattr(self, "split_distance", None)
        labels, cosines = find_speakers(windows, unit, fewest, most, self.method, split_distance)
        centroids = np.zeros((cosines.shape[2], embeddings.shape[2]), embeddings.dtype)
        for label, centroid in enumerate(centroids):
            if (members := known & (labels == label)).any():
                centroid[:] = np.average(embeddings[members], axis=0, weights=windows.solo_seconds[members] + 1e-3)
        return np.where(labels == UNASSIGNED, NO_CLUSTER, labels), 1 + cosines, centroids


def check_pipeline(pipeline: Any) -> None:
    if not all(hasattr(pipeline, part) for part in ("_segmentation", "_embedding", "clustering")):
        raise InputError(
            f"expected a SpeakerDiarization or a SpeechSeparation with an embedding model, "
            f"but got a {type(pipeline).__name__} without one"
        )


def fill_defaults(parameters: Pipeline, defaults: dict[str, Any]) -> None:
    """Give a value to the hyper-parameters that have none yet."""
    missing = parameters.parameters().keys() - parameters.parameters(instantiated=True).keys()
    frozen = parameters.parameters(frozen=True)
    parameters.instantiate({name: frozen.get(name, defaults[name]) for name in missing})
