"""Spending the encoder: a thin sample of the speech first, and then only what is still in doubt."""

import numpy as np

from speakerstitch.alignment.dynamic.beliefs import NOBODY, STRANGER
from speakerstitch.alignment.dynamic.contacts import Contacts
from speakerstitch.alignment.dynamic.grouping import Grouping, by_speaker
from speakerstitch.alignment.dynamic.inference import infer, over_themselves, suspicion
from speakerstitch.alignment.dynamic.survey import FEWEST_PROBES, Survey
from speakerstitch.alignment.dynamic.voices import Voices

# Set on the tuning sets. Worth is in seconds of ordinary speech that a probe must be able to put right.
FIRST_WORTH = 0.7
DOUBT_WORTH = 0.5
DOUBT_ROUNDS = 4
SUSPICION = 0.25  # the doubt that a sign of an unknown voice casts
UNHEARD = 0.7  # and that of a loud sound which only its timbre says is no speech


def explore(survey: Survey, known: Voices, grouping: Grouping) -> Voices:
    """Probe a run of segments. Returns the known voices with those heard in it."""
    if not survey.probes:
        survey.probe(survey.worth(), FIRST_WORTH, thin=True)
    while len(survey.encoded) < FEWEST_PROBES and survey.probe(survey.worth(), DOUBT_WORTH):
        pass
    voices = survey.voices(known, grouping.fewest)
    for _ in range(DOUBT_ROUNDS if survey.evidence.divisible and len(voices) and len(survey.graph) else 0):
        likelihoods, beliefs = infer(survey, voices)
        speakers = grouping(voices, Contacts(len(voices)).add(survey, beliefs)).speakers
        people = by_speaker(survey.graph, likelihoods, voices, speakers)
        spoken = 1 - people[:, NOBODY]
        doubt = spoken - people[:, :STRANGER].max(axis=1)
        doubt = np.maximum(doubt, SUSPICION * spoken * suspicion(survey, voices, beliefs, people))
        doubt = np.maximum(doubt, spoken * over_themselves(survey.graph, people))
        doubt = np.maximum(doubt, UNHEARD * people[:, NOBODY] * survey.unexplained())
        if not survey.probe(survey.worth() * doubt, DOUBT_WORTH):
            break
        voices = survey.voices(known, grouping.fewest)
    return voices
