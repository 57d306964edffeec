"""One-to-one assignment of outputs to speakers, and merging groups."""

from typing import Any

import numpy as np

from speakerstitch.core.types import UNASSIGNED, Floats, Integers


def best_assignment(scores: Floats) -> Integers:
    """scores: (outputs, speakers) -> (outputs,) speakers with the largest total; outputs left over get -1."""
    from scipy.optimize import linear_sum_assignment  # a quarter of a second that the default method never needs

    outputs, speakers = linear_sum_assignment(scores, maximize=True)
    labels = np.full(len(scores), UNASSIGNED)
    labels[outputs] = speakers
    return labels


def cheapest_joined(groups: Integers, costs: Floats) -> Any:
    """One step of bottom-up merging. groups: each item's, from 0 up. costs: (groups, groups), infinite if barred."""
    gone, kept = np.unravel_index(costs.argmin(), costs.shape)
    return np.unique(np.where(groups == gone, kept, groups), return_inverse=True)[1]
