"""An even sample of each speaker's labelled speech."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from speakerstitch.alignment.dynamic.beliefs import SURE
from speakerstitch.alignment.dynamic.probes import PROBE_SECONDS, clip_of
from speakerstitch.alignment.dynamic.seats import Seats
from speakerstitch.alignment.dynamic.survey import Survey
from speakerstitch.alignment.pools import Pool
from speakerstitch.core.types import Floats
from speakerstitch.evidence.base import Clip, Evidence

CLIPS, MATCHED_CLIPS = 8, 6  # the latter are encoded anew for each pair
CLEAR, AUDIBLE = 0.8, -20.0  # a burst's clarity, and its dB against the speech
SHORTEST_CLIP = 0.5  # seconds

Item = TypeVar("Item")


class Samples:
    """Each speaker's speech in clips, a block at a time. Only a few of each block are kept."""

    def __init__(self, evidence: Evidence, speakers: int) -> None:
        self._evidence = evidence
        self._clips: list[list[tuple[float, Clip]]] = [[] for _ in range(speakers)]
        self._embeddings: dict[int, Floats] = {}

    def add(self, survey: Survey, beliefs: Floats) -> None:
        graph = survey.graph
        order = np.argsort(graph.start[graph.lead], kind="stable")
        order = order[((graph.clarity > CLEAR) & (survey.level() > AUDIBLE))[order]]
        for kept, believed in zip(self._clips, beliefs.T, strict=False):
            nodes = order[believed[order] > SURE]
            start, end = graph.start[graph.lead[nodes]], graph.end[graph.lead[nodes]]
            nodes = nodes[(start + end) / 2 > np.append(-np.inf, np.maximum.accumulate(end))[:-1]]  # each sound once
            seconds = np.cumsum(graph.seconds[nodes])
            if (total := seconds.max(initial=0)) >= SHORTEST_CLIP:
                count = max(int(total / PROBE_SECONDS), 1)
                runs = np.split(nodes, seconds.searchsorted(np.arange(1, count) * total / count, side="right"))
                runs = evenly([run for run in runs if len(run)], CLIPS)
                kept += [(total / len(runs), clip_of(graph, run.tolist())) for run in runs]

    def clips(self, speaker: int, most: int) -> list[Clip]:
        weights = np.cumsum([weight for weight, _ in self._clips[speaker]])
        chosen = np.unique(weights.searchsorted((np.arange(most) + 0.5) / most * weights.max(initial=0)))
        return [self._clips[speaker][index][1] for index in chosen if len(weights)]

    def waveforms(self, speaker: int) -> list[Floats]:
        return list(map(self._evidence.waveform, self.clips(speaker, MATCHED_CLIPS)))

    def seated_apart(self, pair: list[int]) -> float:
        """From 0 to 1: how plainly each keeps a seat of their own."""
        clips = [self.clips(speaker, CLIPS) for speaker in pair]
        if not all(clips):
            return 0
        members = np.repeat(np.eye(2), list(map(len, clips)), axis=0)
        seats = Seats(2).add(np.array([c.ripple for c in self._evidence.cues([*clips[0], *clips[1]])], float), members)
        return max(-float(seats.shared(np.zeros((2, 2), bool))[0, 1]), 0)

    def pool(self, speaker: int) -> Pool:
        clips = self.clips(speaker, CLIPS)
        if speaker not in self._embeddings:
            self._embeddings[speaker] = self._evidence.embed(clips)
        return pool_of(self._embeddings[speaker], [sum(span.end - span.start for span in clip) for clip in clips])


def evenly(items: list[Item], most: int) -> list[Item]:
    count = min(len(items), most)
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]


def pool_of(embeddings: Floats, seconds: Sequence[float]) -> Pool:
    pool = Pool(len(seconds))
    for embedding, length in zip(embeddings, seconds, strict=True):
        if embedding.any():
            pool.offer(embedding, min(length / PROBE_SECONDS, 1))
    return pool
