"""A case as the method has heard it, with the truth. Once kept in .cache/same-person/, it needs no audio."""

import pickle
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from natsort import natsorted

from speakerstitch import DynamicMethod, Settings, Turn
from speakerstitch.alignment.dynamic.finding import Heard, explored
from speakerstitch.alignment.dynamic.graph import Graph
from speakerstitch.alignment.dynamic.survey import Survey, surveys_of
from speakerstitch.core.types import Floats, Integers
from speakerstitch.evaluation import CachedEncoder
from speakerstitch.evidence.base import Clip, Evidence
from speakerstitch.models.encoders.checked import CheckedEncoder
from tests.support.data import CACHE
from tests.support.weights import real_encoder
from training.same_person.cases import GROUPS

GROUPING = DynamicMethod().grouping(Settings())
IN_OVERLAP = 0.15  # the worth of a second that may be either talker's


class Study(NamedTuple):
    """blocks: each survey's own segments. truth: (voices, people) seconds. claimed: as in `Opened`."""

    blocks: Sequence[range]
    surveys: Sequence[Survey]
    heard: Heard
    truth: Floats
    claimed: Integers | None


class Recalled(Evidence):
    def embed(self, clips: Sequence[Clip]) -> Floats:
        raise RuntimeError("a study has no audio")


def _talkers(graph: Graph, turns: list[Turn], claimed: Integers | None) -> Floats:
    """(nodes, people) seconds."""
    names, middles = natsorted({turn.speaker for turn in turns}), (graph.start + graph.end)[graph.lead] / 2
    talking = np.zeros((len(graph), len(names)), bool)
    for turn in turns:
        talking[(turn.start < middles) & (middles < turn.end), names.index(turn.speaker)] = True
    if claimed is not None:
        own = talking & (claimed[graph.segment[graph.lead], graph.output[graph.lead], None] == np.arange(len(names)))
        talking = np.where(own.any(axis=1, keepdims=True), own, talking)
    return talking * (graph.seconds * np.where(talking.sum(axis=1) > 1, IN_OVERLAP, 1))[:, None]


def studied(
    blocks: Sequence[range], surveys: Sequence[Survey], heard: Heard, turns: list[Turn], claimed: Integers | None
) -> Study:
    truth, recalled = np.zeros(1), Recalled(surveys[0].evidence.observations)
    for survey, likeliest in zip(surveys, heard.likeliest, strict=True):
        with survey:
            truth = truth + np.eye(len(heard.voices))[likeliest].T @ _talkers(survey.graph, turns, claimed)
        survey.evidence = recalled
    return Study(blocks, surveys, heard, truth, claimed)


def studies(group: str, name: str) -> Iterator[Study]:
    """name: the encoder's."""
    encoder = CheckedEncoder(CachedEncoder(real_encoder(name), "cpu", CACHE / "embeddings.sqlite"))
    for case in GROUPS[group]():
        if not (kept := CACHE / "same-person" / name / group / f"{case.name}.pickle").exists():
            with case.open(encoder) as (evidence, claimed):
                blocks, surveys = zip(*surveys_of(evidence), strict=True)
                voices = explored(surveys, GROUPING)
                found = (
                    studied(blocks, surveys, Heard.of(surveys, voices), case.turns, claimed) if len(voices) else None
                )
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(pickle.dumps(found))
        if found := pickle.loads(kept.read_bytes()):
            yield found
