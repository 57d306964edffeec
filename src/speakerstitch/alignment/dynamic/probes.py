"""Probes: the short clips that are encoded. They go where an answer is worth most."""

from collections.abc import Sequence

import numpy as np

from speakerstitch.alignment.dynamic.graph import Graph
from speakerstitch.alignment.pools import Pool
from speakerstitch.core.types import ENCODER_RATE, Booleans, Floats
from speakerstitch.evidence.base import Clip, Span

PROBE_SECONDS = 2.0
REACH_SECONDS = 2.0
LENGTH_STEP = 0.2  # clips of one length are encoded as one batch


def choose_probes(graph: Graph, worth: Floats, used: Booleans, least: float) -> list[list[int]]:
    """Runs of nodes to encode. worth: (nodes,), what knowing each is worth.

    A probe is taken to settle REACH_SECONDS on each side, and must settle `least` in all.
    """
    walker = _Walker(graph, worth * graph.clarity / graph.seconds)
    taken, values = used.tolist(), worth.tolist()
    settled = used.tolist()
    probes = []
    for seed in np.argsort(-worth * graph.clarity, kind="stable").tolist():
        if settled[seed] or values[seed] < least / 20:
            continue
        around = walker.grow(seed, settled, PROBE_SECONDS + 2 * REACH_SECONDS, evenly=True)
        if sum(values[node] for node in around) >= least:
            probes.append(walker.grow(seed, taken, PROBE_SECONDS))
            for node in probes[-1]:
                taken[node] = settled[node] = True
        for node in around:
            settled[node] = True
    return probes


class _Walker:
    def __init__(self, graph: Graph, appeal: Floats) -> None:
        self._next = graph.neighbours.tolist()
        self._seconds, self._appeal, self._bond = graph.seconds.tolist(), appeal.tolist(), graph.bonds.tolist()

    def grow(self, seed: int, barred: Sequence[bool], seconds: float, evenly: bool = False) -> list[int]:
        """A run of nodes around the seed, in order of time."""
        run, grown = [seed], [0.0, 0.0]
        while self._seconds[seed] + sum(grown) < seconds:
            options = [
                (-grown[side] if evenly else self._appeal[node] * self._bond[side][end], side, node)
                for side, end in ((0, run[0]), (1, run[-1]))
                if (node := self._next[side][end]) >= 0 and not barred[node] and node not in run
                if not evenly or grown[side] < seconds / 2
            ]
            if not options:
                break
            _, side, node = max(options)
            run.insert(side * len(run), node)
            grown[side] += self._seconds[node]
        return run


def clip_of(graph: Graph, nodes: Sequence[int]) -> Clip:
    """The nodes' audio without the pauses, trimmed to a whole number of steps."""
    spans: list[Span] = []
    for burst in graph.lead[nodes].tolist():
        segment, output = int(graph.segment[burst]), int(graph.output[burst])
        twins = tuple(twin for twin, leader in enumerate(graph.leaders[segment]) if twin != leader == output)
        span = Span(segment, output, float(graph.start[burst]), float(graph.end[burst]), twins)
        if spans and spans[-1][:2] == span[:2] and abs(spans[-1].end - span.start) < 1e-6:
            span = span._replace(start=spans.pop().start)
        spans.append(span)
    total = sum(span.end - span.start for span in spans)
    left = min(PROBE_SECONDS, LENGTH_STEP * int(total / LENGTH_STEP + 1e-6)) if total > 2 * LENGTH_STEP else total
    clip = []
    for span in spans:
        if left > 1e-6:
            clip.append(span._replace(end=min(span.end, span.start + left)))
        left -= span.end - span.start
    return clip


def pool_of(embeddings: Floats, waveforms: Sequence[Floats]) -> Pool:
    """Of clean clips, each weighed by its length."""
    pool = Pool(len(waveforms))
    for embedding, waveform in zip(embeddings, waveforms, strict=True):
        if embedding.any():
            pool.offer(embedding, min(len(waveform) / ENCODER_RATE / PROBE_SECONDS, 1))
    return pool
