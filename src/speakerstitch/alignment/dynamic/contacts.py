"""What the labelled speech shows of each voice, and of how the voices meet."""

import numpy as np

from speakerstitch.alignment.dynamic.graph import Graph
from speakerstitch.alignment.dynamic.seats import Seats
from speakerstitch.alignment.dynamic.survey import Survey
from speakerstitch.core.threads import small_matrices
from speakerstitch.core.types import Floats

GHOSTLY = 0.1  # a burst with less of the other's power may be its leakage, or a noise
PERIOD_SECONDS, HEARD_SECONDS = 10.0, 1.2  # a voice is heard in a period if it talks that long
SUCCESSION = (2, 3)  # changes between two voices: from one after the other, to a conversation


class Contacts:
    """overlaps: (voices, voices), in log odds.

    talk: (periods, voices), their seconds of speech in each PERIOD_SECONDS.
    pitches, timbres: (voices, bins), summed over their probes and over their seconds.
    disguises: the embeddings of some probes at other speeds.
    separated: whether a separator showed the overlaps, and not only a segmenter.
    distance_scale: the encoder's.
    """

    def __init__(self, voices: int) -> None:
        self.talk = np.zeros((0, voices))
        self.overlaps = np.zeros((voices, voices))
        self.pitches, self.timbres = np.zeros((2, voices, 1))
        self.seats, self.separated, self.distance_scale = Seats(voices), True, 1.0
        self.disguises: list[Floats] = []

    @small_matrices()
    def add(self, survey: Survey, beliefs: Floats) -> "Contacts":
        graph, sure = survey.graph, (beliefs[:, : len(self.overlaps)] > 0.5).astype(float)
        self.separated, self.distance_scale = survey.evidence.unmixed_clips, survey.evidence.distance_scale
        self.disguises += survey.disguises
        ripples, members = survey.ripples(beliefs)
        self.seats.add(ripples, members)
        if ripples.size:
            self.pitches = self.pitches + members.T @ [probe.cues.pitches for probe in survey.spoken]
            self.timbres = self.timbres + sure.T * graph.seconds @ graph.timbre
        periods = np.unique(graph.start[graph.lead] // PERIOD_SECONDS, return_inverse=True)[1]
        talk = (np.arange(periods.max(initial=-1) + 1)[:, None] == periods) * graph.seconds @ sure
        self.talk = np.vstack([self.talk, talk])
        self.overlaps += overlaps_of(graph, sure)
        return self


def overlaps_of(graph: Graph, sure: Floats) -> Floats:
    """sure: (nodes, labels), 1 where a node has that label -> (labels, labels) log odds, from talking at once."""
    pairs, weights = graph.at_once
    power = np.sort(graph.power[pairs], axis=0)
    overlaps = (sure[pairs[0]].T * np.maximum(-weights, 0) * (power[0] > GHOSTLY * power[1])) @ sure[pairs[1]]
    return overlaps + overlaps.T


def taking_turns(talk: Floats) -> Floats:
    """(periods, groups) seconds -> (groups, groups): 1 for two that alternate, and 0 if one only follows the other."""
    heard, changes = np.minimum(HEARD_SECONDS, talk.max(axis=0, initial=0)[:, None] / 2 + 1e-9) <= talk.T, []
    for own in heard:
        # 1 where only this one is heard, -1 where only the other is, and in between what it last was.
        side, both = own.astype(int) - heard, (own & heard).sum(axis=1)
        last = np.maximum.accumulate(np.where(side, np.arange(len(own)), 0), axis=1)
        side = np.take_along_axis(side, last, axis=1)
        changes.append(np.maximum((side[:, 1:] * side[:, :-1] < 0).sum(axis=1), both))
    return np.interp(changes, SUCCESSION, (0, 1))


def pitch_distances(pitches: Floats) -> Floats:
    """(groups, bins) -> (groups, groups) Hellinger distances, from 0 to 1."""
    roots = np.sqrt(pitches / (pitches.sum(axis=1, keepdims=True) + 1e-9))
    return np.sqrt(np.clip(1 - roots @ roots.T, 0, 1))
