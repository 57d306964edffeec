"""Which voices are one person: the likeliest two groups are joined, for as long as that is more likely than not."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from speakerstitch.alignment.dynamic.beliefs import propagate, sigmoid
from speakerstitch.alignment.dynamic.contacts import Contacts
from speakerstitch.alignment.dynamic.graph import Graph
from speakerstitch.alignment.dynamic.pairs import Pairs
from speakerstitch.alignment.dynamic.voices import Voices
from speakerstitch.core.matching import cheapest_joined
from speakerstitch.core.types import Floats, Integers

NEW_PERSON = 0.66  # the setting at which distances are as they were in the fit
PLAIN = 3.0  # log odds from which a count that is asked for would rather leave a smaller pair apart


class Grouped(NamedTuple):
    """speakers: (voices,), from 0 up. doubts: (voices,), the chance that each is with the wrong people, or lacks some.

    forgone: the most seconds that are plainly one person's with another speaker's, and were kept apart for the count.
    """

    speakers: Integers
    doubts: Floats
    forgone: float


@dataclass(frozen=True)
class Grouping:
    """There are from `fewest` to `most` speakers, if there are voices enough."""

    fewest: int
    most: int
    new_person: float = NEW_PERSON

    def __call__(
        self, voices: Voices, contacts: Contacts, equalised: Floats | None = None, seconds: Floats | None = None
    ) -> Grouped:
        """The arguments are those of `Pairs`."""
        pairs = Pairs(voices, contacts, equalised, NEW_PERSON / self.new_person, seconds)
        speakers, doubts = np.arange(len(voices)), np.zeros(len(voices))
        while True:
            odds, spoken = pairs.log_odds(speakers), np.bincount(speakers, pairs.seconds)
            stakes, smaller = np.minimum.outer(spoken, spoken), spoken[:, None] <= spoken
            if len(odds) <= self.fewest or (len(odds) <= self.most and odds.max() < 0):
                break
            gains = odds
            if odds.max() < 0:  # every merge looks wrong, so one that moves little speech gains
                gains = odds * np.sqrt(stakes + 1)
            elif self.fewest > 1:
                gains = np.where(odds > PLAIN, PLAIN + stakes, odds)
            pair = np.unravel_index(gains.argmax(), gains.shape)
            moved = speakers == min(pair, key=spoken.__getitem__)
            doubts[moved] = np.maximum(doubts[moved], sigmoid(-odds[pair]))
            speakers = cheapest_joined(speakers, -gains)
        apart = sigmoid(np.where(smaller, odds, -np.inf).max(axis=1))
        return Grouped(speakers, np.maximum(doubts, apart[speakers]), float((stakes * (odds > PLAIN)).max()))


def by_speaker(graph: Graph, likelihoods: Floats, speakers: Integers) -> Floats:
    """(nodes, voices + 2) log likelihoods -> (nodes, speakers + 2) probabilities.

    They are propagated anew, since a person can't talk over themselves in another voice either.
    """
    count = speakers.max(initial=-1) + 1
    columns = np.array([*speakers, count, count + 1])
    best = [likelihoods[:, columns == column].max(axis=1) for column in range(count + 2)]
    return propagate(np.stack(best, axis=1), graph.edges, graph.weights)
