"""The method for a recording that was separated only around its overlaps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from speakerstitch.alignment.guided.clean import clean_pools
from speakerstitch.alignment.guided.cutting import by_channel, share_out
from speakerstitch.alignment.method import Method, decide
from speakerstitch.alignment.voting import voted_talks
from speakerstitch.core.alignment import Alignment, Talk
from speakerstitch.core.settings import Settings
from speakerstitch.core.turns import join_talks
from speakerstitch.core.types import UNASSIGNED
from speakerstitch.core.windows import Windows
from speakerstitch.evidence.audio import AudioEvidence
from speakerstitch.evidence.base import Evidence
from speakerstitch.evidence.diarization import load_diarization
from speakerstitch.evidence.windows import WindowEvidence

SHORTEST_TALK = 0.1  # seconds
OWN_PAUSE = 1.0  # a shorter one is part of the turn, if nobody else talks in it
UNSURE = 0.5  # the confidence of a speaker whom the nearest window has as nobody's main one


@dataclass(frozen=True)
class AroundOverlaps:
    """Links a segmenter's windows into speakers with `method`, and gives each moment to whoever talks then.

    channels: the windows of the recording, or of each of its channels if it has other people on each. There are none
    when the user says who talks when.
    """

    channels: Sequence[Windows]
    method: Method
    always_encodes: ClassVar[bool] = True
    works_online: ClassVar[bool] = True  # `method` is asked in its turn

    def __call__(self, evidence: Evidence, settings: Settings) -> Alignment:
        assert isinstance(evidence, AudioEvidence)
        if settings.diarization is not None:
            who = load_diarization(evidence, settings)
            given = who.talks(evidence.observations[-1].end)
            needed = len(who.names) > 1 and any(seen.separated for seen in evidence.observations)
            pools = clean_pools(evidence, given, len(who.names)) if needed else []
            return share_out(evidence, given, who.names, pools, exact=True)
        settings = replace(settings, method=self.method)
        return self._mixed(evidence, settings) if len(self.channels) == 1 else self._apart(evidence, settings)

    def _mixed(self, evidence: AudioEvidence, settings: Settings) -> Alignment:
        (windows,) = self.channels
        (linked,) = _linked([_in_windows(evidence, windows)], settings)
        count, talks = len(linked.speakers), join_talks(voted_talks(windows, linked), SHORTEST_TALK)
        separated = count > 1 and any(seen.separated for seen in evidence.observations)
        pools = clean_pools(evidence, talks, count) if separated else []
        talks = _talks(windows, linked, 0, evidence.observations[-1].end)
        alignment = share_out(evidence, talks, [None] * count, pools, exact=False)
        _lend_confidence(evidence, alignment, slice(None), windows, linked, 0)
        return replace(alignment, voiceprints=linked.voiceprints, doubtful_count=linked.doubtful_count)

    def _apart(self, evidence: AudioEvidence, settings: Settings) -> Alignment:
        heard = [_in_windows(evidence, windows, output) for output, windows in enumerate(self.channels)]
        linked = _linked(heard, settings)
        firsts = np.cumsum([0, *(len(own.speakers) for own in linked[:-1])]).tolist()
        parts = list(zip(self.channels, linked, firsts, strict=True))
        alignment = by_channel(evidence, [_talks(*part, evidence.observations[-1].end) for part in parts])
        for output, part in enumerate(parts):
            _lend_confidence(evidence, alignment, output, *part)
        return replace(alignment, doubtful_count=any(own.doubtful_count for own in linked))


def _in_windows(evidence: AudioEvidence, windows: Windows, channel: int | None = None) -> WindowEvidence:
    read, unmix = partial(evidence.mixture, output=channel), evidence.unmixed if channel is None else None
    return WindowEvidence(windows, read, evidence.encode, unmix, lambda: evidence.distance_scale)


def _linked(heard: list[WindowEvidence], settings: Settings) -> list[Alignment]:
    """Each channel's speakers. The settings bound their sum, so the channels share what is asked for."""

    def link(channel: int, fewest: int, most: int) -> Alignment:
        if not seconds[channel]:
            return Alignment.empty(heard[channel].shape)
        return decide(heard[channel], replace(settings, speakers=None, min_speakers=fewest, max_speakers=most))

    seconds, (fewest, most) = [own.talking_seconds().sum() for own in heard], settings.speaker_range
    others = int(np.count_nonzero(seconds)) - 1
    linked = [link(channel, 1 if others else fewest, max(most - others, 1)) for channel in range(len(heard))]
    counts = np.array([len(own.speakers) for own in linked])
    asked = counts.copy()
    while others > 0 and asked.any() and not fewest <= asked.sum() <= max(most, others + 1):
        each = np.divide(seconds, asked, out=np.zeros(len(asked)), where=asked > 0)  # a speaker's talk
        if asked.sum() < fewest:
            asked[each.argmax()] += 1
        else:
            asked[np.where(asked > 1, each, np.inf).argmin()] -= 1
    for channel in np.flatnonzero(asked != counts).tolist():
        linked[channel] = link(channel, int(asked[channel]), int(asked[channel]))
    return linked


def _talks(windows: Windows, linked: Alignment, first_label: int, end: float) -> list[Talk]:
    voted = (Talk(start, min(stop, end), first_label + label) for start, stop, label in voted_talks(windows, linked))
    talks, latest = list[Talk](), None  # the one that has ended last
    for talk in join_talks(voted, SHORTEST_TALK):
        if latest is not None and talks[latest].label == talk.label and talk.start - talks[latest].end < OWN_PAUSE:
            talks[latest] = talks[latest]._replace(end=talk.end)
            continue
        latest = len(talks) if latest is None or talk.end > talks[latest].end else latest
        talks.append(talk)
    return talks


def _lend_confidence(
    evidence: Evidence, alignment: Alignment, outputs: int | slice, windows: Windows, linked: Alignment, first: int
) -> None:
    """An output's speaker is no surer than in the window around it."""
    middles = windows.origin + windows.step * (windows.offsets + windows.frames / 2)
    for index, seen in enumerate(evidence.observations):
        nearest = min(int(middles.searchsorted((seen.start + seen.end) / 2)), len(middles) - 1)
        for output in np.atleast_1d(np.arange(evidence.shape[1])[outputs]):
            if (label := alignment.labels[index, output]) != UNASSIGNED:
                own = linked.confidence[nearest, linked.labels[nearest] == label - first]
                alignment.confidence[index, output] = np.fmin(
                    own.max() if len(own) else UNSURE, alignment.confidence[index, output]
                )
