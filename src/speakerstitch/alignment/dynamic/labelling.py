"""From beliefs about bursts to the main speaker of each output, and the pieces that are someone else's."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from speakerstitch.alignment.dynamic.beliefs import NOBODY, STRANGER, sigmoid
from speakerstitch.alignment.dynamic.contacts import overlaps_of
from speakerstitch.alignment.dynamic.fitted import Terms, log_odds
from speakerstitch.alignment.dynamic.survey import Survey
from speakerstitch.core.alignment import Alignment, Piece
from speakerstitch.core.threads import small_matrices
from speakerstitch.core.types import UNASSIGNED, Floats, Integers
from speakerstitch.evidence.base import Observation

# All set on the tuning sets.
SPOKEN = 0.3  # probability from which a burst counts as speech
IDLE_SECONDS = 0.004  # an output with less energy than this much ordinary speech is idle
CUT_ODDS = 2.0  # a burst leaves its output's main speaker when another is this many times as likely
LEAD_SECONDS = 0.06  # a cut in a pause lies this far before the next burst, since the one before it reverberates
MARGIN_SECONDS = 0.5  # kept around speech, for soft onsets and reverberation
IDLE_STRETCH = 2.0  # seconds beyond that margin; an output with only a fragment would bring mostly noise


class Decision(NamedTuple):
    """For one segment. labels, confidence: (outputs,)."""

    labels: list[int]
    confidence: list[float]
    pieces: list[Piece]

    @classmethod
    def idle(cls, outputs: int) -> "Decision":
        return cls([UNASSIGNED] * outputs, [np.nan] * outputs, [])


def as_alignment(decisions: list[Decision], voiceprints: Floats | None = None) -> Alignment:
    return Alignment(
        labels=np.array([decision.labels for decision in decisions]),
        confidence=np.array([decision.confidence for decision in decisions]),
        pieces={index: decision.pieces for index, decision in enumerate(decisions) if decision.pieces},
        voiceprints=voiceprints,
    )


class Labeller:
    """beliefs: (nodes, speakers + 2). doubts: (nodes,), the chance that each one's voice was grouped wrongly."""

    @small_matrices()
    def __init__(self, survey: Survey, beliefs: Floats, doubts: Floats | None = None) -> None:
        self._doubts = (np.zeros(len(beliefs)) if doubts is None else doubts)[survey.graph.node]
        self._graph, self._observations = survey.graph, survey.evidence.observations
        believed = beliefs[self._graph.node].astype(np.float64)
        self._spoken = 1 - believed[:, NOBODY]
        self._known = believed[:, :STRANGER].sum(axis=1)
        # A stranger who never got a pool goes to whoever is nearest.
        self._speakers = (believed[:, :STRANGER] + 1e-30) / (self._known[:, None] + 1e-30)
        self._energy = self._graph.energy / survey.reference()[self._graph.node]
        sure = (beliefs[:, :STRANGER] > 0.5).astype(float)
        # A speaker who often talks over themselves is two people.
        self._crowded = overlaps_of(self._graph, sure).diagonal() / (self._graph.seconds @ sure + 5)

    def decide(self, segment: int, outputs: int = 0) -> Decision:
        """outputs: how many the decision is for, if more than the segment has."""
        seen = self._observations[segment]
        decision = Decision.idle(outputs or len(seen.energy))
        for output, main, bursts, terms in self.outputs(segment):
            decision.labels[output], decision.confidence[output] = main, float(sigmoid(log_odds("confidence", terms)))
            decision.pieces.extend(self._pieces(bursts, main, seen))
        for twin, leader in enumerate(seen.bursts.leaders):
            if twin != leader:
                decision.labels[twin], decision.confidence[twin] = decision.labels[leader], decision.confidence[leader]
                decision.pieces.extend([own._replace(output=twin) for own in decision.pieces if own.output == leader])
        return decision

    def outputs(self, segment: int) -> Iterator[tuple[int, int, Integers, Terms]]:
        """Each output that talks, its main speaker, its bursts, and the signs that this speaker is right."""
        graph = self._graph
        bursts = np.arange(*np.searchsorted(graph.segment, [segment, segment + 1]))
        bursts = bursts[self._spoken[bursts] >= SPOKEN]
        for output in np.unique(graph.output[bursts]).tolist():
            own = bursts[graph.output[bursts] == output]
            weights = self._energy[own] * self._spoken[own]
            if (speech := weights.sum()) < IDLE_SECONDS:
                continue
            weights /= speech
            mass, known, grouped = (
                weights @ self._speakers[own],
                weights @ self._known[own],
                1 - weights @ self._doubts[own],
            )
            terms = {
                "one": 1.0,
                "main speaker": _logit(mass.max()),
                "one person": -np.log1p(10 * self._crowded[mass.argmax()]),
                "grouping": _logit(grouped),
                "all three": _logit(mass.max() * known * grouped),
                "clarity": _logit(weights @ graph.clarity[graph.node[own]]),
                "speech": np.log(min(speech, 2)),
            }
            yield output, int(mass.argmax()), own, terms

    def _pieces(self, bursts: Integers, main: int, seen: Observation) -> list[Piece]:
        graph, speakers, start, end = self._graph, self._speakers[bursts], seen.start, seen.end
        labels = np.where(speakers.max(axis=1) > CUT_ODDS * speakers[:, main], speakers.argmax(axis=1), main)
        starts, ends = graph.start[bursts], graph.end[bursts]
        if echoes := [frames for output, *frames in seen.bursts.echoes if output == graph.output[bursts[0]]]:
            starts, ends = np.hstack([[starts, ends], np.minimum(start + seen.step * np.transpose(echoes), end)])
            order = np.argsort(starts)
            starts, ends, labels = starts[order], ends[order], np.append(labels, [UNASSIGNED] * len(echoes))[order]
        first, last = float(starts[0] - MARGIN_SECONDS), float(ends[-1] + MARGIN_SECONDS)
        cuts = [
            start,
            first if first - start >= IDLE_STRETCH else start,
            *np.maximum(ends[:-1], starts[1:] - LEAD_SECONDS).tolist(),
            last if end - last >= IDLE_STRETCH else end,
            end,
        ]
        pieces, position = [], 0
        for label, run in groupby([UNASSIGNED, *labels.tolist(), UNASSIGNED]):
            following = position + len(list(run))
            if label != main and cuts[following] > cuts[position]:
                pieces.append(Piece(int(graph.output[bursts[0]]), cuts[position], cuts[following], label))
            position = following
        return pieces


def _logit(probability: float) -> float:
    """Within about 6 either way, since beliefs are never as sure as they seem."""
    return math.log((probability + 0.002) / (1.002 - probability))
