"""The dynamic method with a bounded delay: a window slides over the segments, and the pools remember what it leaves."""

from dataclasses import replace

import numpy as np

from speakerstitch.alignment.dynamic.beliefs import STRANGER
from speakerstitch.alignment.dynamic.contacts import Contacts
from speakerstitch.alignment.dynamic.grouping import Grouping, by_speaker
from speakerstitch.alignment.dynamic.inference import infer
from speakerstitch.alignment.dynamic.labelling import Decision, Labeller, as_alignment
from speakerstitch.alignment.dynamic.probes import PROBE_SECONDS
from speakerstitch.alignment.dynamic.survey import Survey
from speakerstitch.alignment.dynamic.voices import Voices
from speakerstitch.core.alignment import Alignment
from speakerstitch.core.matching import best_assignment
from speakerstitch.core.types import UNASSIGNED, Floats
from speakerstitch.evidence.base import Evidence, Observation

# Set on the tuning sets.
LOOKAHEAD = 2  # segments that arrive after one before it is decided
AUDIBLE = LOOKAHEAD + 2  # the newest segments, whose audio must still be at hand
WINDOW = 60  # segments whose timbre and overlaps are remembered
LEAST_WORTH = 0.25  # seconds of ordinary speech that a probe must be able to put right
FIRST_WEIGHT = 0.6  # of probes for a new voice; less than offline, since a first turn can't be revisited


class OnlineAligner:
    """voiceprints: each track's mean embedding. A track keeps its number for ever."""

    def __init__(self, evidence: Evidence, grouping: Grouping) -> None:
        self.voiceprints: list[Floats] = []
        self._grouping = replace(grouping, fewest=1)  # the others may be yet to speak
        self._survey, self._voices = Survey(evidence, 0, 0), Voices.of()
        self._speakers = np.zeros(0, int)
        self._present: Floats = np.zeros((0, 0))
        self._tracks: dict[int, int] = {}
        self._labeller: Labeller | None = None
        self._decided = 0

    def advance(self, last: int) -> list[Decision]:
        """Take in the segments before `last`, and decide those that have their lookahead."""
        survey = self._survey = self._survey.moved(max(last - WINDOW, 0), last)
        # Single words would open false tracks, and those can't be taken back.
        survey.probe(survey.worth() * ~survey.witnessed(), LEAST_WORTH, words=False, earliest=last - AUDIBLE)
        # The window's probes are clustered afresh each time, so an early mistake doesn't outlive it.
        older = self._voices.without([probe.embedding for probe in survey.probes if probe.embedding is not None])
        voices = self._voices = survey.voices(older, 1, FIRST_WEIGHT)
        if len(voices):
            likelihoods, beliefs = infer(survey, voices)
            contacts = Contacts(len(voices)).add(survey, beliefs)
            seconds = np.maximum(contacts.talk.sum(axis=0), PROBE_SECONDS * voices.weights)  # for the long silent
            self._speakers, doubts = self._grouping(voices, contacts, seconds=seconds)
            self._follow(voices.voiceprints(self._speakers))
            people = by_speaker(survey.graph, likelihoods, voices, self._speakers)
            self._labeller = Labeller(survey, people, doubts[beliefs[:, :STRANGER].argmax(axis=1)])
        return self._decide(last - LOOKAHEAD)

    def finish(self) -> list[Decision]:
        """Decide the last segments, for which no more lookahead will come."""
        return self._decide(self._survey.last)

    def _decide(self, last: int) -> list[Decision]:
        due, observations = range(self._decided, last), self._survey.evidence.observations
        self._decided += len(due)
        if self._labeller is None:
            return [Decision.idle(len(observations[index].energy)) for index in due]
        return [self._on_tracks(self._labeller.decide(index), observations[index]) for index in due]

    def embeddings(self, track: int) -> Floats:
        """(n, dimension): what the pools hold of a track's speaker."""
        speakers = [speaker for speaker, own in self._tracks.items() if own == track]
        return self._voices.points[np.isin(self._speakers[self._voices.labels], speakers)]

    def _follow(self, voiceprints: Floats) -> None:
        """Find each track's speaker among the present ones, whose numbers mean nothing from one step to the next."""
        self._present = voiceprints
        matched = best_assignment(voiceprints @ np.array(self.voiceprints).T).tolist() if self.voiceprints else []
        self._tracks = {speaker: track for speaker, track in enumerate(matched) if track != UNASSIGNED}
        for speaker, track in self._tracks.items():
            self.voiceprints[track] = voiceprints[speaker]

    def _track(self, speaker: int) -> int:
        if speaker != UNASSIGNED and speaker not in self._tracks:
            self._tracks[speaker] = len(self.voiceprints)
            self.voiceprints.append(self._present[speaker])
        return self._tracks.get(speaker, UNASSIGNED)

    def _on_tracks(self, decision: Decision, seen: Observation) -> Decision:
        for output in np.argsort(seen.talking.argmax(axis=1), kind="stable"):  # tracks open in order of appearance
            self._track(decision.labels[output])
        return decision._replace(
            labels=[self._track(label) for label in decision.labels],
            pieces=[piece._replace(speaker=self._track(piece.speaker)) for piece in decision.pieces],
        )


def align_online(evidence: Evidence, grouping: Grouping) -> Alignment:
    """What a live run would have decided."""
    aligner, segments = OnlineAligner(evidence, grouping), evidence.shape[0]
    decisions = [decision for last in range(1, segments + 1) for decision in aligner.advance(last)]
    decisions += aligner.finish()
    return as_alignment(decisions, np.array(aligner.voiceprints) if aligner.voiceprints else None)
