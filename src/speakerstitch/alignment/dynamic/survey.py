"""One run of segments under study: what has been heard and encoded of it."""

from collections.abc import Iterable
from functools import cached_property
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from speakerstitch.alignment.dynamic.beliefs import STRANGER, SURE
from speakerstitch.alignment.dynamic.graph import Graph
from speakerstitch.alignment.dynamic.probes import PROBE_SECONDS, choose_probes, clip_of
from speakerstitch.alignment.dynamic.seats import seated_apart
from speakerstitch.alignment.dynamic.voices import LEAST_WEIGHT, Voices
from speakerstitch.core.threads import small_matrices
from speakerstitch.core.types import Booleans, Floats, Integers
from speakerstitch.evidence.activity import decibels
from speakerstitch.evidence.base import Clip, Cues, Evidence
from speakerstitch.evidence.bursts import TINY
from speakerstitch.evidence.disguise import disguised

# All set on the tuning sets. Levels are in dB against the recording's speech.
WORTH_BY_LEVEL = ((-32.0, -22.0, -10.0), (0.0, 0.3, 1.0))  # of a second of it, in seconds of ordinary speech
QUIET, QUIET_ABOVE_REST = 0.03, 30.0  # of power: a talker against the usual, and against noise and other outputs
QUIET_STEPS = 3  # bursts on each side; a breath or an echo has loud speech within them
OUTPUT_WORTH = 1.0  # of knowing an output's main speaker, however little it holds

SHORTEST_PROBE = 0.25  # seconds; an embedding of less misleads
FEWEST_PROBES = 16  # fewer don't show how one voice varies
SPACING, SHORT_SPACING = 12.0, 5.0  # seconds of speech for each probe of a thin sample; less while they are few
SPOKEN_SHARE, CLEAN_SHARE = 0.15, 0.7  # of a probe that the voice detector takes for speech
MURMUR_DB, MURMUR_NOISE, MURMUR_QUALITY = -4.0, 0.017, 0.25  # unclear speech that is quiet and noisy may be far off
PROMINENT = 0.05  # the noise's power over a probe's, under which the detector's no is asked again
CLARITY_POWER, MIXED_POWER = 0.5, 2.5  # in a probe's quality; overlaps in a mixture would pass for a person
VOICE_QUALITY = 0.2  # a poorer probe joins no pool...
WORD_QUALITY = 0.5  # ...unless it is only short, and would have this at full length: some people say single words
WHOLE_SHARE, WHOLE_WEIGHT = 0.04, 3.5  # of all ready-made embeddings, and the most, that a voice needs
DISGUISES = 4  # more gave no better fit
BESIDE = 3  # bursts on each side of a probe that it vouches for

BLOCK_SEGMENTS = 300  # bounds the memory and the clustering's quadratic cost
USUAL_BURSTS = 16  # a segment with more counts for more
CONTEXT_SEGMENTS = 2


class Probe(NamedTuple):
    """quality: 1 if full and clean. spoken: the voice detector's verdict. embedding: None unless it was encoded.

    good: whether it may join a pool. disguise: for a few, the embedding at another speed.
    """

    nodes: Integers
    quality: float
    spoken: bool
    good: bool
    cues: Cues
    embedding: Floats | None
    disguise: Floats | None = None


class Survey:
    """The segments from `first` up to `last`. Leaving a `with` block frees the graph, which is cheap to build again."""

    def __init__(self, evidence: Evidence, first: int, last: int) -> None:
        self.evidence, self.first, self.last = evidence, first, last
        self.probes: list[Probe] = []

    @cached_property
    def graph(self) -> Graph:
        return Graph([self.evidence.observations[index] for index in range(self.first, self.last)], self.first)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        vars(self).pop("graph", None)

    def moved(self, first: int, last: int) -> "Survey":
        """A later run of segments, with those of these probes that lie in it."""
        later = Survey(self.evidence, first, last)
        if self.probes:
            bursts = self.graph.lead - np.searchsorted(self.graph.segment, first)
            kept = [probe for probe in self.probes if bursts[probe.nodes].min() >= 0]
            later.probes = [probe._replace(nodes=later.graph.node[bursts[probe.nodes]]) for probe in kept]
        return later

    @property
    def encoded(self) -> list[Probe]:
        return [probe for probe in self.probes if probe.embedding is not None]

    @property
    def good(self) -> list[Probe]:
        return [probe for probe in self.encoded if probe.good]

    @property
    def disguises(self) -> list[Floats]:
        return [probe.disguise for probe in self.probes if probe.disguise is not None]

    @property
    def spoken(self) -> list[Probe]:
        return [probe for probe in self.probes if probe.spoken]

    def _covered(self, probes: Iterable[Probe]) -> Booleans:
        covered = np.zeros(len(self.graph), bool)
        for probe in probes:
            covered[probe.nodes] = True
        return covered

    def _used(self) -> Booleans:
        return self._covered(probe for probe in self.probes if probe.embedding is not None or not probe.spoken)

    def near(self, probes: Iterable[Probe], steps: int) -> Booleans:
        """(nodes,) those in one of the probes, or within so many bursts of running speech."""
        return self.graph.around(self._covered(probes).astype(float), steps) > 0

    def speech_power(self) -> float:
        """That of the louder bursts among those known to be speech, or else among all but known noise."""
        spoken = self._covered(self.spoken)
        power = self.graph.power[spoken if spoken.any() else ~self._covered(self.probes)]
        return float(np.percentile(power, 70)) + TINY if len(power) else 1.0

    def reference(self) -> Floats:
        """(nodes,) the power of ordinary speech. Where a quiet talker is alone and clear of the noise, it is theirs."""
        graph, usual = self.graph, self.speech_power()
        nearby = np.maximum(graph.around(graph.power, QUIET_STEPS, np.maximum), graph.disturbance * QUIET_ABOVE_REST)
        return (
            np.where(nearby < QUIET * usual, nearby + TINY, usual)
            if self.evidence.divisible
            else np.full(len(graph), usual)
        )

    def level(self) -> Floats:
        """(nodes,) in dB against the speech."""
        return decibels(self.graph.power / self.reference())

    def worth(self) -> Floats:
        """(nodes,) what it would cost to have each on the wrong track."""
        graph = self.graph
        outputs = graph.segment * (graph.output.max(initial=0) + 1) + graph.output
        outputs -= outputs.min(initial=0)
        shares = graph.energy / (np.bincount(outputs, graph.energy)[outputs] + TINY)
        stake = graph.seconds + OUTPUT_WORTH * np.bincount(graph.node, shares, len(graph))
        return stake * np.interp(self.level(), *WORTH_BY_LEVEL)

    def probe(self, worth: Floats, least: float, thin: bool = False, words: bool = True, earliest: int = 0) -> bool:
        """Listen wherever `least` of `worth` is at stake, and encode what is speech. False if there is no such place.

        thin: encode only an even sample of those. words: single ones may join a pool.
        Segments before `earliest` have no audio any more.
        """
        graph = self.graph
        used = self._used() | (graph.segment[graph.lead] < earliest)
        if self.evidence.divisible:
            runs = sorted(choose_probes(graph, worth, used, least))
        else:
            runs, thin = [[node] for node in np.flatnonzero(~used).tolist()], False
        clips = [clip_of(graph, run) for run in runs]
        lengths = np.array([sum(span.end - span.start for span in clip) for clip in clips]) / PROBE_SECONDS
        clarity = np.array([np.average(graph.clarity[run], weights=graph.seconds[run]) for run in runs])
        qualities = lengths.clip(0, 1) * clarity ** (CLARITY_POWER if self.evidence.unmixed_clips else MIXED_POWER)
        spoken, trust = self._verdicts(runs, clips)
        qualities *= trust
        good = (qualities >= VOICE_QUALITY) | words & (qualities >= WORD_QUALITY * lengths)
        wanted = np.flatnonzero(spoken & (lengths * PROBE_SECONDS >= SHORTEST_PROBE))
        if thin and len(wanted):
            seconds = (graph.seconds * (worth > 0)).sum()
            count = max(np.clip(seconds / SHORT_SPACING, FEWEST_PROBES, 2 * FEWEST_PROBES), seconds / SPACING)
            wanted = np.array(_best_of_periods(wanted, qualities, round(count)))
        embeddings = dict(zip(wanted.tolist(), self.evidence.embed([clips[index] for index in wanted]), strict=True))
        self.probes = [probe for probe in self.probes if probe.nodes.tolist() not in runs]  # heard again just now
        disguises = self._disguised(clips, wanted[qualities[wanted] >= VOICE_QUALITY], qualities)
        for index, (run, cues) in enumerate(zip(runs, self.evidence.cues(clips), strict=True)):
            heard = embeddings.get(index), disguises.get(index)
            self.probes.append(Probe(np.array(run), qualities[index], spoken[index], good[index], cues, *heard))
        return bool(embeddings) or not spoken.all()

    def _disguised(self, clips: list[Clip], among: Integers, qualities: Floats) -> dict[int, Floats]:
        """By clip, as many as the survey still lacks."""
        chosen = _best_of_periods(among, qualities, DISGUISES - len(self.disguises))
        if not chosen or not self.evidence.divisible:
            return {}
        waveforms = disguised([self.evidence.waveform(clips[index]) for index in chosen])
        return dict(zip(chosen, self.evidence.encode(waveforms), strict=True))

    def _verdicts(self, runs: list[list[int]], clips: list[Clip]) -> tuple[Booleans, Floats]:
        """Whether each is speech, and a factor on its quality."""
        graph, shares = self.graph, self.evidence.speech_shares(clips)
        columns = np.column_stack([graph.noise, graph.power, self.level()])
        noise, power, level = np.reshape([np.average(columns[run], 0, graph.seconds[run]) for run in runs], (-1, 3)).T
        if len(again := np.flatnonzero((shares < SPOKEN_SHARE) & (noise < PROMINENT * power))):
            shares[again] = self.evidence.speech_shares([clips[index] for index in again], lenient=True)
        spoken = shares >= SPOKEN_SHARE
        murmur = (shares < CLEAN_SHARE) & (level < MURMUR_DB) & (noise > MURMUR_NOISE * power)
        return spoken, np.where(spoken, np.minimum(shares / CLEAN_SHARE, 1) * np.where(murmur, MURMUR_QUALITY, 1), 1)

    @small_matrices()
    def voices(self, known: Voices, fewest: int, least_weight: float = LEAST_WEIGHT) -> Voices:
        """The known voices, and those that this run's probes add.

        Two at least are tried: overlaps can tell people apart whom the encoder can't, and grouping undoes the rest.
        """
        fewest = max(fewest, 2)
        probes = self.good if len(known) + len(self.good) >= fewest else self.encoded
        probes = sorted(probes, key=lambda probe: probe.nodes[0])
        if self.evidence.divisible:
            probes = list(compress(probes, known.unheard(embeddings_of(probes)[0])))
        else:  # with every output embedded, a few that are alike may only share some audio, or a mixture
            least_weight = np.clip(WHOLE_SHARE * len(probes), least_weight, WHOLE_WEIGHT)
        apart = seated_apart(np.array([probe.cues.ripple for probe in probes], np.float32))
        return known.extended(*embeddings_of(probes), apart, fewest, least_weight)

    def ripples(self, beliefs: Floats) -> tuple[Floats, Floats]:
        """Those of the spoken probes, (probes, bins), and each probe's weight in each voice, (probes, voices)."""
        members = [probe.quality * (beliefs[probe.nodes, :STRANGER].mean(axis=0) > SURE) for probe in self.spoken]
        return np.array([probe.cues.ripple for probe in self.spoken], np.float32), np.array(members)

    def unexplained(self) -> Booleans:
        """(nodes,) those as loud as speech, and clear of the noise, that a probe could still say something about."""
        prominent = self.graph.noise < PROMINENT * self.graph.power
        return prominent & (self.level() > WORTH_BY_LEVEL[0][-1]) & ~self._used()

    def witnessed(self) -> Booleans:
        """(nodes,) those in or beside a good probe."""
        return self.near(self.good, BESIDE)


def _best_of_periods(among: Integers, qualities: Floats, count: int) -> list[int]:
    """The best in each of up to `count` equal periods."""
    count = min(count, len(among))
    return [int(period[qualities[period].argmax()]) for period in np.array_split(among, count)] if count else []


def surveys_of(evidence: Evidence) -> list[tuple[range, Survey]]:
    """Runs of segments that are about equally much work, each with a survey that also takes in its surroundings."""
    work = np.cumsum([max(len(seen.bursts.table), USUAL_BURSTS) for seen in evidence.observations])
    shares = np.linspace(0, work[-1], -(-work[-1] // (BLOCK_SEGMENTS * USUAL_BURSTS)) + 1)
    return [
        (
            range(first, last),
            Survey(evidence, max(first - CONTEXT_SEGMENTS, 0), min(last + CONTEXT_SEGMENTS, len(work))),
        )
        for first, last in pairwise(np.unique(np.searchsorted(work, shares, side="right")).tolist())
    ]


def embeddings_of(probes: list[Probe]) -> tuple[Floats, Floats]:
    """(probes, dimension) embeddings and (probes,) qualities."""
    return np.array([probe.embedding for probe in probes]), np.array([probe.quality for probe in probes])
