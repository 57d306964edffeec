"""The accuracy figures of docs/results.md.

python -m benchmarks.accuracy errors GROUP...    the default, offline and live, beside every rival
python -m benchmarks.accuracy starts             the real sets, from each of their first ten segments
python -m benchmarks.accuracy counts GROUP...    the count found by three encoders
python -m benchmarks.accuracy centroids          the settings of the live rival, on the tuning sets

A GROUP is "real", or one of tests/support/sets.py.
"""

import sys
from itertools import product

import numpy as np

from benchmarks.rivals import RunningCentroids
from speakerstitch import DynamicMethod, Settings, stitch
from speakerstitch.alignment.baselines.speech import Talk
from speakerstitch.alignment.method import decide
from speakerstitch.evaluation.comparison import TRUE_ACTIVITY, Bench, Entrant, entrants
from speakerstitch.evaluation.scoring import judge
from speakerstitch.evaluation.separation import Separation
from speakerstitch.evaluation.summary import table
from tests.support.data import CACHE, ROOT
from tests.support.sets import recordings
from tests.support.weights import campplus_onnx

OFFLINE_RIVALS = ("paper", "css", "css-kmeans", "inventory", "upgmc", "kmeans", TRUE_ACTIVITY)


def campplus():
    return f"onnx:{campplus_onnx().relative_to(ROOT)}"


def trials(bench, group):
    for recording in recordings(group):
        with bench.trial(recording, Separation()) as trial:
            yield trial


def default(bench, trial):
    return decide(bench.evidence(trial), bench.settings(trial, Entrant("dynamic")))


def without_seats(evidence, settings):
    """The default as it would be if people moved about."""
    cues = evidence.cues
    evidence.cues = lambda clips: [own._replace(ripple=0 * own.ripple) for own in cues(clips)]
    return DynamicMethod()(evidence, settings)


def errors(*groups):
    bench = Bench(campplus(), cache=CACHE / "embeddings.sqlite")
    contest = [
        *entrants(["dynamic", "dynamic+online", *OFFLINE_RIVALS]),
        Entrant("centroids", {"method": RunningCentroids()}),
        Entrant("without seats", {"method": without_seats}),
    ]
    for group in groups:
        print("| Set | Scored | `dynamic` | Best rival | `paper` | Oracle dB | `dynamic` dB | Rival dB | `paper` dB |")
        scores, outputs, best = [], [], 0
        for trial in trials(bench, group):
            scores += bench.run(trial, contest)
            own = {score.method: score for score in scores[-1 - len(contest) :]}
            rival = min(
                (own[name] for name in OFFLINE_RIVALS), key=lambda score: (score.wrong_segments, -score.si_sdr_db)
            )
            best += rival.wrong_segments
            cells = (
                *(trial.recording.name, rival.scored_segments, own["dynamic"].wrong_segments),
                *(f"{rival.wrong_segments} `{rival.method}`", own["paper"].wrong_segments),
                *(f"{score.si_sdr_db:.1f}" for score in (own["oracle"], own["dynamic"], rival, own["paper"])),
            )
            print("|", " | ".join(map(str, cells)), "|", flush=True)
            alignment = default(bench, trial)
            verdict = judge(alignment.labels, trial.oracles.claimed)
            talking = verdict.claimed | (alignment.labels >= 0)
            # An output that talks and went to nobody has no confidence to warn with, so it counts as the surest.
            outputs += zip(
                np.nan_to_num(alignment.confidence[talking], nan=2), verdict.wrong_outputs[talking], strict=True
            )
        wrong = np.array([is_wrong for _, is_wrong in sorted(outputs, key=lambda output: output[0])])
        print(f"\nThe best rival of each set, summed: {best} wrong")
        print(f"The least confident tenth of the outputs: {wrong[: len(wrong) // 10].sum()} of {wrong.sum()} errors\n")
        print(table(scores), end="\n\n", flush=True)


def starts():
    encoder = Bench(campplus(), cache=CACHE / "embeddings.sqlite").encoder
    for recording in recordings("real"):
        segments, options = list(recording.segments()), {"speakers": len(recording.speakers), "encoder": encoder}
        runs = (stitch(segments[first:], recording.sample_rate, recording.hop, **options) for first in range(10))
        print(recording.name, [judge(run.alignment.labels, recording.oracle[i:]).wrong for i, run in enumerate(runs)])


def counts(*groups):
    encoders = {"CAM++": campplus(), "GE2E": "python:tests.support.ge2e:encode", "builtin": "builtin"}
    benches = {name: Bench(spec, known_count=False) for name, spec in encoders.items()}
    print("| Sets | Encoder | Right | Too many | Too few | Wrong segments | With the count given |")
    for group in groups:
        rows = {name: [] for name in benches}
        for trial, (name, bench) in ((t, pair) for t in trials(benches["builtin"], group) for pair in benches.items()):
            found, truth = default(bench, trial), len(trial.recording.speakers)
            told = decide(bench.evidence(trial), Settings(speakers=truth))
            verdicts = [judge(alignment.labels, trial.oracles.claimed) for alignment in (found, told)]
            rows[name].append((len(found.speakers) - truth, verdicts[0].wrong, verdicts[1].wrong, verdicts[0].scored))
        for name, found in rows.items():
            extra, wrong, told, scored = np.array(found).T
            right = f"{(extra == 0).sum()} of {len(extra)} | {(extra > 0).sum()} | {(extra < 0).sum()}"
            shares = f"{wrong.sum() / scored.sum():.1%} | {told.sum() / scored.sum():.1%}"
            print(f"| {group} | {name} | {right} | {shares} |", flush=True)


def centroids():
    bench, heard = Bench(campplus(), cache=CACHE / "embeddings.sqlite"), []
    for trial in trials(bench, "tuning"):
        evidence = bench.evidence(trial)
        heard.append((Talk.of(evidence, RunningCentroids().find_speech(evidence, Settings())), trial))
    for rival in (RunningCentroids(*values) for values in product((0.45, 0.5, 0.55, 0.6, 0.65), (0.5, 1, 1.5, 2, 2.5))):
        verdicts = (judge(rival.follow(talk, len(t.recording.speakers)), t.oracles.claimed) for talk, t in heard)
        print(rival, sum(verdict.wrong for verdict in verdicts))


if __name__ == "__main__":
    {"errors": errors, "starts": starts, "counts": counts, "centroids": centroids}[sys.argv[1]](*sys.argv[2:])
