"""From a recording's surveys to its speakers, and to beliefs about every burst."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from speakerstitch.alignment.dynamic.beliefs import STRANGER
from speakerstitch.alignment.dynamic.contacts import Contacts
from speakerstitch.alignment.dynamic.exploring import explore
from speakerstitch.alignment.dynamic.grouping import Grouped, Grouping, by_speaker
from speakerstitch.alignment.dynamic.inference import infer
from speakerstitch.alignment.dynamic.lines import Lines
from speakerstitch.alignment.dynamic.survey import Survey, embeddings_of
from speakerstitch.alignment.dynamic.voices import Voices
from speakerstitch.core.limits import MAX_SPEAKERS
from speakerstitch.core.types import Floats, Integers


@dataclass(frozen=True)
class Heard:
    """The voices, before they are grouped. equalised: from `Lines`.

    For each survey, likelihoods: (nodes, voices + 2), and likeliest: (nodes,) voices.
    """

    voices: Voices
    contacts: Contacts
    equalised: Floats | None
    likelihoods: list[Floats]
    likeliest: list[Integers]

    @classmethod
    def of(cls, surveys: Sequence[Survey], voices: Voices, equalising: bool = True) -> "Heard":
        contacts, lines, likelihoods, likeliest = Contacts(len(voices)), Lines(voices), [], []
        evidence = surveys[0].evidence
        equalising &= evidence.divisible
        for survey in surveys:
            with survey:
                own, believed = infer(survey, voices)
                likelihoods.append(own)
                likeliest.append(believed[:, :STRANGER].argmax(axis=1))
                contacts.add(survey, believed)
                if equalising:
                    lines.add(survey)
        return cls(
            voices, contacts, lines.distances(evidence, contacts) if equalising else None, likelihoods, likeliest
        )

    def grouped(self, grouping: Grouping) -> Grouped:
        return grouping(self.voices, self.contacts, self.equalised)


def explored(surveys: Sequence[Survey], grouping: Grouping) -> Voices:
    voices = Voices.of()
    for survey in surveys:
        with survey:
            voices = explore(survey, voices, grouping)
    return voices


def find_speakers(surveys: Sequence[Survey], grouping: Grouping) -> tuple[Heard, Grouped] | None:
    """None if nobody talks. What is found freely is surer than what a count forces, so the count only corrects it."""
    free = replace(grouping, fewest=1, most=MAX_SPEAKERS)
    if not len(voices := explored(surveys, free)):
        return None
    heard = Heard.of(surveys, voices)
    grouped = heard.grouped(replace(grouping, fewest=1))
    if grouped.speakers.max() + 1 < grouping.fewest:
        heard = Heard.of(surveys, explored(surveys, grouping))
        grouped = heard.grouped(grouping)
    missing = grouping.fewest - grouped.speakers.max() - 1
    return _with_spares(surveys, heard.voices, grouped, missing) if missing > 0 else (heard, grouped)


def _with_spares(surveys: Sequence[Survey], voices: Voices, grouped: Grouped, missing: int) -> tuple[Heard, Grouped]:
    """Rather than split someone who is plainly one person, make speakers of the probes that fit worst."""
    embeddings, qualities = embeddings_of([probe for survey in surveys for probe in survey.encoded])
    worst = np.argsort(voices.fit(embeddings).max(axis=1) * qualities, kind="stable")[:missing]
    speakers = np.append(grouped.speakers, grouped.speakers.max() + 1 + np.arange(len(worst)))
    spared = Grouped(speakers, np.append(grouped.doubts, [0.5] * len(worst)))
    return Heard.of(surveys, voices.beside(embeddings[worst], qualities[worst]), equalising=False), spared


def beliefs_of(surveys: Sequence[Survey], heard: Heard, speakers: Integers, fewest: int) -> list[Floats]:
    """For each survey, (nodes, speakers + 2). If `fewest` needs them all, a speaker who has lost every burst to
    others keeps their best probe.
    """
    beliefs = []
    for survey, likelihoods in zip(surveys, heard.likelihoods, strict=True):
        with survey:
            beliefs.append(by_speaker(survey.graph, likelihoods, heard.voices, speakers))
    sure = np.max([believed[:, :STRANGER].max(axis=0, initial=0) for believed in beliefs], axis=0)
    probes = [(believed, probe) for survey, believed in zip(surveys, beliefs, strict=True) for probe in survey.encoded]
    for speaker in np.flatnonzero((sure < 0.9) & (speakers.max() < fewest))[: len(probes)]:
        voiceprint = heard.voices.voiceprints(speakers)[speaker]
        believed, probe = probes.pop(int(np.argmax([voiceprint @ probe.embedding for _, probe in probes])))
        believed[probe.nodes] = np.arange(believed.shape[1]) == speaker
    return beliefs
