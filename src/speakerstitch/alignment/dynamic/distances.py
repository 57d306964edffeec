"""Distances between clusters of embeddings, on a scale that the recording itself sets, and clustering by them.

Encoders differ widely in their cosines, so no cosine is ever compared with a constant. The distance between two
clusters is that between their true centres, over the spread of one voice. It is near 0 for two halves of one voice
and 1 or more for two people.
"""

import numpy as np

from speakerstitch.core.arrays import row_sums_by, sums_by
from speakerstitch.core.types import Booleans, Floats, Integers
from speakerstitch.core.voiceprint import LIKENESS_RANGE, likeness

# All set with CAM++ on the development sets of docs/results.md. One full, clean probe weighs 1.
NEW_VOICE = 0.35  # distance from which a cluster gets a pool; `grouping` decides later whether it is a new person
SMALL_CLUSTER = 0.6  # more distance is asked of small clusters: this much, over their weight
NOISE_BY_QUALITY = ((0.1, 0.2, 0.3, 0.6), (5.0, 3.1, 2.3, 1.0))  # of an embedding, over a full probe's
TYPICAL_POINTS = 300  # enough, and the cost is their square
LOOSEST = 0.15  # how much more spread than the typical voice a cluster is granted


def distances(cross: Floats, own: Floats | float, others: Floats | float) -> Floats:
    """From mean cosines: `cross` between two clusters, `own` and `others` within each."""
    within = np.sqrt(own * others)
    return 2 * (within - cross) / (1 - within)


def lifts(qualities: Floats, typical: float) -> Floats:
    """A short or noisy clip is less like everyone. These factors give its cosines the size of a full one's."""
    return np.sqrt(typical + (1 - typical) * np.interp(qualities, *NOISE_BY_QUALITY))


def typical_likeness(points: Floats, weights: Floats) -> float:
    """The cosine within a voice, before any is known: a probe's nearest neighbours are nearly always its own."""
    if len(points) < 2:
        return 0.5
    points, weights = points[-TYPICAL_POINTS:], weights[-TYPICAL_POINTS:]
    neighbours = min(max(len(points) // 8, 1), 4)
    nearest = np.sort(points @ points.T, axis=1)[:, -1 - neighbours : -1].mean(axis=1)
    return float(np.clip(np.average(nearest, weights=weights**2), *LIKENESS_RANGE))


def cluster(
    points: Floats, weights: Floats, start: Integers, typical: float, apart: Floats, fewest: int, least_weight: float
) -> Integers:
    """points: (n, dimension), in the order of the clusters `start` -> (n,) clusters, or -1 for a stray.

    apart: (m, m) distance to add between the last m points, each of which starts alone.
    """
    return _enough(_agglomerate(points, weights, start, typical, apart), weights, fewest, least_weight)


def _agglomerate(points: Floats, weights: Floats, start: Integers, typical: float, apart: Floats) -> list[Integers]:
    """Merge the nearest clusters while they are one voice. Returns each point's cluster after every step."""
    lifted = weights * lifts(weights, typical)
    sums = row_sums_by(start, points, lifted)
    gram, weight, squares = (
        sums @ sums.T,
        sums_by(start, weights),
        np.array([sums_by(start, own**2) for own in (weights, lifted)]),
    )
    alive, loosest = np.ones(len(gram), bool), typical - LOOSEST * (1 - typical)

    added = np.pad(apart, (len(gram) - len(apart), 0)) * np.outer(weight, weight)

    def costs(rows: Integers) -> Floats:
        # A cluster of several people is loose, which would bring it near everyone else, until it had swallowed all.
        own = np.maximum(likeness(gram.diagonal() - squares[1], weight**2 - squares[0], typical), loosest)
        cost = distances(gram[rows] / np.outer(weight[rows], weight), own[rows, None], own)
        cost += added[rows] / np.outer(weight[rows], weight)
        cost -= SMALL_CLUSTER / np.maximum(np.minimum(weight[rows, None], weight), 1)
        cost[:, ~alive] = cost[np.arange(len(rows)), rows] = np.inf
        return cost

    cost = costs(np.arange(len(gram)))
    partner, history = cost.argmin(axis=1), [start]
    while alive.sum() > 1:
        best = np.where(alive, cost[np.arange(len(cost)), partner], np.inf)
        kept = int(best.argmin())
        gone = int(partner[kept])
        if best[kept] > NEW_VOICE:
            break
        for pairs in (gram, added):
            pairs[kept] += pairs[gone]
            pairs[:, kept] += pairs[:, gone]
        weight[kept] += weight[gone]
        squares[:, kept] += squares[:, gone]
        alive[gone] = False
        cost[kept] = cost[:, kept] = costs(np.array([kept]))[0]
        cost[:, gone] = np.inf
        stale = alive & ((partner == kept) | (partner == gone) | (cost[:, kept] < best))
        partner[stale] = cost[stale].argmin(axis=1)
        history.append(np.where(history[-1] == gone, kept, history[-1]))
    return history


def _enough(history: list[Integers], weights: Floats, fewest: int, least_weight: float) -> Integers:
    """Each point's cluster, or -1 for a stray.

    If that leaves too few, a missing person is either a stray or hidden in a cluster. Both are offered, the
    heaviest strays and the last merges undone, since overlaps will tell them apart better than distances can.
    """

    def heavy(labels: Integers) -> Booleans:
        return sums_by(labels, weights)[labels] >= least_weight

    def count(labels: Integers) -> int:
        return len(np.unique(labels[labels >= 0]))

    last = history[-1]
    labels = np.where(heavy(last), last, -1)
    missing = fewest - count(labels)
    if missing <= 0:
        return labels
    heaviest = np.argsort(-sums_by(last, weights * ~heavy(last)), kind="stable")
    strays = heaviest[: min(missing, count(last) - count(labels))]
    splits = (np.where(heavy(earlier), earlier, -1) for earlier in reversed(history))
    split = next((earlier for earlier in splits if count(earlier) >= fewest), None)
    if split is None and count(last) < fewest:
        return next((earlier for earlier in reversed(history) if count(earlier) >= fewest), history[0])
    return np.where(np.isin(last, strays), last, labels if split is None else split)
