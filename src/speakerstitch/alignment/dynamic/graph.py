"""A run of segments as a graph: one node per sound, and edges that say how likely two are to share a speaker."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from speakerstitch.core.limits import MAX_OUTPUTS
from speakerstitch.core.types import Floats, Integers
from speakerstitch.evidence.base import Observation
from speakerstitch.evidence.bursts import TINY

# Edges weigh in log odds of "same speaker". Each curve is (inputs, log odds), read off counts on the tuning sets.
BY_PAUSE = ((0.0, 0.1, 0.3, 0.6, 1.2, 3.0), (5.5, 4.8, 3.5, 2.8, 1.6, 0.8))  # seconds between bursts of one output
BY_RIVALS = ((-2.0, -0.5, 0.7), (1.0, 0.75, 0.45))  # factor on that, by log10 of the other outputs' energy over its own
BY_LINK = ((0.4, 0.7, 0.85, 0.97), (0.0, 0.5, 2.5, 5.0))  # correlation across an overlap
BY_SIBLING = ((0.1, 0.3, 0.45, 0.8), (-3.2, -0.5, 0.0, 2.0))  # correlation between two outputs that sound at once
ACROSS_A_BORDER = 3.0  # one burst runs up to a segment's end and one starts the next, with no overlap to compare
APART = -2.5  # the loudest bursts of two outputs: a separator tries to give each person an output of their own
APART_BY_LEVEL = ((-2.0, -1.0), (0.0, 1.0))  # factor on that, by log10 of the quieter one's power over the other's
SAFE_BOND = 2.0  # speech runs on across an edge of this weight or more
SAME_SOUND = 0.9  # correlation from which two segments' bursts are one node


class Graph:
    """Bursts are numbered through the segments. A sound in an overlap is a burst in each segment, but one node.

    Per burst: segment, output, start, end (seconds), energy, node.
    Per segment: leaders, as in `Bursts`.
    Per node: lead (its longest burst), seconds, power, clarity (its share of all that sounds then), disturbance (the
    power of the rest), noise (that of its own output's steady noise), timbre.
    edges: (2, edges) nodes, and their weights. at_once: those of them that join two outputs at one time.
    neighbours: (2, nodes), the node before and the node after in running speech, or -1; bonds: those edges' weights.
    """

    def __init__(self, observations: Sequence[Observation], first: int = 0) -> None:
        table = np.concatenate([seen.bursts.table for seen in observations])
        counts = [len(seen.bursts.table) for seen in observations]
        origin, step, limit = np.repeat([(seen.start, seen.step, seen.end) for seen in observations], counts, axis=0).T
        self.segment = np.repeat(first + np.arange(len(counts)), counts)
        self.output = table["output"].astype(int)
        self.leaders = {index: seen.bursts.leaders for index, seen in enumerate(observations, first)}
        self.start, self.end = origin + step * table["first"], np.minimum(origin + step * table["last"], limit)
        self.energy = table["energy"] * step

        offsets = np.cumsum([0, *counts])
        siblings = _numbered([seen.bursts.siblings for seen in observations], offsets, offsets)
        links = [observations[0].bursts.links[:0], *(seen.bursts.links for seen in observations[1:])]
        linked = _numbered(links, offsets, np.roll(offsets, 1))
        self.node = _merged(len(table), linked)
        self.lead = _best_per_group(
            self.node, self.end - self.start + 1e-3 * self.energy / (self.energy.max(initial=0) + TINY)
        )
        lead = table[self.lead]
        self.seconds = (self.end - self.start)[self.lead]
        self.power = self.energy[self.lead] / self.seconds
        self.clarity = lead["energy"] / (lead["energy"] + lead["rivals"] + lead["noise"] + TINY)
        self.disturbance = self.power * (lead["rivals"] + lead["noise"]) / (lead["energy"] + TINY)
        self.noise = self.power * lead["noise"] / (lead["energy"] + TINY)
        self.timbre = np.concatenate([seen.bursts.timbre for seen in observations])[self.lead].astype(np.float32)

        successions = self._joined(*self._successions(table, origin, limit))
        self.neighbours, self.bonds = self._neighbours(*successions)
        overlap = np.sqrt(np.minimum(siblings["share"], siblings["other_share"]).clip(0, 1))
        self.at_once = self._joined(_ends(siblings), np.interp(siblings["correlation"], *BY_SIBLING) * overlap)
        parts = [
            successions,
            self._joined(_ends(linked), np.interp(linked["correlation"], *BY_LINK)),
            self.at_once,
            self._joined(*self._separations(siblings)),
        ]
        edges, weights = np.hstack([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
        self.edges, self.weights = _averaged(np.sort(edges[:, weights != 0], axis=0), weights[weights != 0])

    def __len__(self) -> int:
        return len(self.lead)

    def around(self, values: Floats, steps: int, join: Any = np.add) -> Floats:
        """(nodes, ...) -> each node's value plus those of up to `steps` nodes on each side in running speech."""
        padded, total = np.concatenate([values, np.zeros_like(values[:1])]), values.copy()
        for neighbours in np.pad(self.neighbours, ((0, 0), (0, 1)), constant_values=-1):
            reached = np.arange(len(self))
            for _ in range(steps):
                reached = neighbours[reached]
                total = join(total, padded[reached])
        return total

    def _separations(self, siblings: NDArray[Any]) -> tuple[Integers, Floats]:
        """Pairs of the loudest bursts of two outputs of one segment, unless one of them echoes another output."""
        loudest = _best_per_group(self.segment * MAX_OUTPUTS + self.output, self.energy)
        echoes = siblings[
            (siblings["correlation"] > BY_SIBLING[0][1]) & (siblings["share"] * siblings["other_share"] > 0.25)
        ]
        loudest = loudest[~np.isin(loudest, _ends(echoes))]
        pairs = np.hstack(
            [np.stack([loudest[:-gap], loudest[gap:]]) for gap in range(1, self.output.max(initial=0) + 2)]
        )
        pairs = pairs[:, self.segment[pairs[0]] == self.segment[pairs[1]]]
        levels = np.log10(self.power[self.node[pairs]] + TINY)
        return pairs, APART * np.interp(-np.abs(levels[0] - levels[1]), *APART_BY_LEVEL)

    def _successions(self, table: NDArray[Any], origin: Floats, limit: Floats) -> tuple[Integers, Floats]:
        """Pairs of bursts of which the second follows the first, and their weights."""
        earlier = np.flatnonzero((np.diff(self.segment) == 0) & (np.diff(self.output) == 0))
        rivals = np.log10((table["rivals"] + TINY) / (table["energy"] + TINY))
        weights = np.interp(self.start[earlier + 1] - self.end[earlier], *BY_PAUSE)
        weights *= np.interp(np.maximum(rivals[earlier], rivals[earlier + 1]), *BY_RIVALS)

        closing, opening = _alone(self.segment, self.end >= limit), _alone(self.segment, self.start <= origin)
        _, left, right = np.intersect1d(self.segment[closing] + 1, self.segment[opening], return_indices=True)
        border = np.stack([closing[left], opening[right]])
        border = border[:, np.abs(self.start[border[1]] - self.end[border[0]]) < 0.03]
        pairs = np.hstack([np.stack([earlier, earlier + 1]), border])
        return pairs, np.concatenate([weights, np.full(border.shape[1], ACROSS_A_BORDER)])

    def _joined(self, bursts: Integers, weights: Floats) -> tuple[Integers, Floats]:
        nodes = self.node[bursts]
        apart = nodes[0] != nodes[1]
        return _averaged(nodes[:, apart], weights[apart])

    def _neighbours(self, pairs: Integers, weights: Floats) -> tuple[Integers, Floats]:
        """Each node's strongest predecessor and successor, and the (2, nodes) weights of those edges."""
        neighbours, bonds = np.full((2, len(self)), -1), np.zeros((2, len(self)))
        for side in (0, 1):
            best = _best_per_group(pairs[1 - side], weights)
            neighbours[side, pairs[1 - side, best]], bonds[side, pairs[1 - side, best]] = (
                pairs[side, best],
                weights[best],
            )
        return np.where(bonds >= SAFE_BOND, neighbours, -1), bonds


def _numbered(ties: list[NDArray[Any]], own: Integers, others: Integers) -> NDArray[Any]:
    counts, joined = [len(part) for part in ties], np.concatenate(ties)
    joined["burst"] += np.repeat(own[: len(ties)], counts)
    joined["other"] += np.repeat(others[: len(ties)], counts)
    return joined


def _ends(ties: NDArray[Any]) -> Integers:
    return np.stack([ties["other"], ties["burst"]])


def _best_per_group(groups: Integers, values: Floats) -> Integers:
    """The index of the largest value in each group, in the groups' order."""
    order = np.lexsort((-values, groups))
    return order[np.diff(groups[order], prepend=-1) != 0]


def _alone(groups: Integers, chosen: Any) -> Integers:
    """The chosen items that are the only chosen one of their group."""
    _, first, count = np.unique(groups[chosen], return_index=True, return_counts=True)
    return np.flatnonzero(chosen)[first[count == 1]]


def _merged(bursts: int, links: NDArray[Any]) -> Integers:
    """The node of each burst: two that are each other's best match, and have one waveform, share it."""
    links = links[(links["correlation"] >= SAME_SOUND) & (np.maximum(links["share"], links["other_share"]) > 0.5)]
    match = links["share"] * links["other_share"]
    mutual = links[np.intersect1d(_best_per_group(links["burst"], match), _best_per_group(links["other"], match))]
    root = np.arange(bursts)
    root[mutual["burst"]] = mutual["other"]
    while (root != root[root]).any():
        root = root[root]
    return np.unique(root, return_inverse=True)[1]


def _averaged(pairs: Integers, weights: Floats) -> tuple[Integers, Floats]:
    """One edge per pair of nodes. Overlapping segments report the same fact twice, so weights are not added."""
    width = pairs.max(initial=0) + 1
    keys, index = np.unique(pairs[0] * width + pairs[1], return_inverse=True)
    return np.stack(np.divmod(keys, width)), np.bincount(index, weights, len(keys)) / np.bincount(
        index, minlength=len(keys)
    )
