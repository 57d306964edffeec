"""The recording is taken a block at a time: once to find the voices, and again to label with all of them known."""

from dataclasses import dataclass, replace
from typing import ClassVar

from speakerstitch.alignment.dynamic.finding import beliefs_of, find_speakers
from speakerstitch.alignment.dynamic.grouping import NEW_PERSON, Grouping
from speakerstitch.alignment.dynamic.labelling import Decision, Labeller, as_alignment
from speakerstitch.alignment.dynamic.online import OnlineAligner, align_online
from speakerstitch.alignment.dynamic.settling import settled
from speakerstitch.alignment.dynamic.survey import surveys_of
from speakerstitch.alignment.guided.cutting import follow_turns
from speakerstitch.core.alignment import Alignment
from speakerstitch.core.settings import Settings
from speakerstitch.evidence.base import Evidence
from speakerstitch.evidence.diarization import load_diarization

DOUBTFUL = 0.2  # the chance of one wrong merge, or one missed, from which the count is called so


@dataclass(frozen=True)
class DynamicMethod:
    """new_person: about the distance from which two voices are two people. Lower finds more."""

    new_person: float = NEW_PERSON
    always_encodes: ClassVar[bool] = True
    works_online: ClassVar[bool] = True
    numbers_online: ClassVar[bool] = True  # as a live run does, which can't wait for a first turn to end

    def grouping(self, settings: Settings) -> Grouping:
        return Grouping(*settings.speaker_range, self.new_person)

    def live(self, evidence: Evidence, settings: Settings) -> OnlineAligner:
        return OnlineAligner(evidence, self.grouping(settings))

    def __call__(self, evidence: Evidence, settings: Settings) -> Alignment:
        if settings.diarization is not None:
            return follow_turns(evidence, load_diarization(evidence, settings))
        grouping = self.grouping(settings)
        if settings.online:
            return align_online(evidence, grouping)
        blocks, surveys = zip(*surveys_of(evidence), strict=True)

        if not (found := find_speakers(surveys, grouping)):
            return Alignment.empty(evidence.shape)
        heard, (speakers, doubts) = found

        decisions: list[Decision] = []
        beliefs = beliefs_of(surveys, heard, speakers, grouping.fewest)
        for block, survey, believed, likeliest in zip(blocks, surveys, beliefs, heard.likeliest, strict=True):
            with survey:
                decisions += map(Labeller(survey, believed, doubts[likeliest]).decide, block)
        alignment = as_alignment(decisions, heard.voices.voiceprints(speakers))
        doubtful = bool(doubts.max() > DOUBTFUL) and grouping.fewest < grouping.most
        alignment = replace(alignment, doubtful_count=doubtful)
        return alignment if evidence.divisible else settled(evidence, alignment)


dynamic = DynamicMethod()
