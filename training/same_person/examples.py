"""What a study teaches: pairs that are or are not one person, and outputs that are or are not labelled right."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from speakerstitch.alignment.dynamic.finding import beliefs_of
from speakerstitch.alignment.dynamic.fitted import Terms
from speakerstitch.alignment.dynamic.labelling import Labeller
from speakerstitch.alignment.dynamic.pairs import Pairs
from speakerstitch.core.matching import cheapest_joined
from speakerstitch.core.types import UNASSIGNED
from speakerstitch.evaluation.scoring import judge
from training.same_person.studies import GROUPING, Study

LONE_SCALE, LONE_WEIGHT = 1.6, 1.5  # a lone reader is also seen with larger distances, since free talk varies more
IN_REACH = 1.0  # log odds under the best merge; a right merge further down would not have been chosen yet


class Example(NamedTuple):
    terms: Terms
    answer: bool
    weight: float
    cued: bool = True


def pairs_of(study: Study) -> Iterator[Example]:
    """The pairs that grouping meets if it makes only right merges, the likeliest first. More speech weighs more."""
    heard = study.heard
    views = [(Pairs(heard.voices, heard.contacts, heard.equalised), 1.0)]
    if study.truth.shape[1] == 1 and study.claimed is not None:
        views.append((Pairs(heard.voices, heard.contacts, heard.equalised, LONE_SCALE), LONE_WEIGHT))
    for pairs, weight in views:
        groups, met = np.arange(len(heard.voices)), set()
        while count := groups.max():
            members = np.eye(count + 1)[groups].T
            (terms, cued), odds, truth = pairs.terms(groups), pairs.log_odds(groups), members @ study.truth
            same = truth.argmax(axis=1)[:, None] == truth.argmax(axis=1)
            purity = truth.max(axis=1) / (truth.sum(axis=1) + 1e-3)
            right, seconds = np.where(same, odds, -np.inf), members @ pairs.seconds
            for pair in np.argwhere(np.triu(~same | (odds >= right.max() - IN_REACH), 1)):
                if (key := members[pair].tobytes()) not in met:
                    met.add(key)
                    stake = (min(*seconds[pair], 60) + 1) / 9 * np.clip(2 * purity[pair].min() - 0.8, 0.1, 1)
                    own = {name: term[*pair] if np.ndim(term) else term for name, term in terms.items()}
                    yield Example(own, same[*pair], weight * stake, cued[*pair])
            if right.max() == -np.inf:
                break
            groups = cheapest_joined(groups, -right)


def outputs_of(study: Study) -> Iterator[Example]:
    if study.claimed is None:
        return
    speakers, doubts = study.heard.grouped(GROUPING)
    labels, signs = np.full(study.claimed.shape, UNASSIGNED), {}
    beliefs = beliefs_of(study.surveys, study.heard, speakers, GROUPING.fewest)
    for block, survey, believed, likeliest in zip(
        study.blocks, study.surveys, beliefs, study.heard.likeliest, strict=True
    ):
        with survey:
            labeller = Labeller(survey, believed, doubts[likeliest])
            for segment in block:
                for output, main, _, terms in labeller.outputs(segment):
                    labels[segment, output], signs[segment, output] = main, terms
    verdict = judge(labels, study.claimed)
    yield from (Example(terms, not verdict.wrong_outputs[at], 1) for at, terms in signs.items() if verdict.claimed[at])
