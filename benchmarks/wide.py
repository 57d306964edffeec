"""The default method on people who move, share a line or say little, beside k-means with the true count.

python -m benchmarks.wide real [ENCODER]         confusion on real conversations
python -m benchmarks.wide reporting [ENCODER]    wrong segments on the wide bench; or tuning

ENCODER is CAM++, signed (CAM++ without its last ReLU), GE2E or builtin.
Only CAM++ is run with the count, and beside k-means.
"""

import sys
from collections import defaultdict

import numpy as np

import speakerstitch
from speakerstitch.alignment.method import decide
from speakerstitch.evaluation import CachedEncoder, judge
from speakerstitch.evaluation.comparison import Bench, Entrant
from speakerstitch.evaluation.der import DiarizationErrors
from speakerstitch.evaluation.separation import Separation
from tests.support import real_sets, wide_sets
from tests.support.data import CACHE
from tests.support.weights import real_encoder

WAYS = {"dynamic": {"speakers": None}, "with the count": {}, "kmeans": {"method": "kmeans"}}


def ways(encoder):
    return WAYS if encoder == "CAM++" else {"dynamic": WAYS["dynamic"]}


def real(encoder):
    model = CachedEncoder(real_encoder(encoder), "cpu", CACHE / "embeddings.sqlite")
    for way, options in ways(encoder).items():
        total, right = DiarizationErrors(), 0
        for own in real_sets.conversations():
            result = speakerstitch.stitch(own.segments(), hop=3, encoder=model, **{"speakers": own.speakers} | options)
            total, right = total + own.errors(result.turns), right + (len(result.speakers) == own.speakers)
        print(f"{way}: confusion {total.share(total.confusion):.1%}, {right} counts right", flush=True)


def simulated(split, encoder):
    bench, outputs = Bench(real_encoder(encoder), cache=CACHE / "embeddings.sqlite"), []
    totals = defaultdict(lambda: np.zeros(len(ways(encoder)) + 3, int))
    for kind, recording in wide_sets.recordings(split):
        with bench.trial(recording, Separation()) as trial:
            settings = [bench.settings(trial, Entrant(*way)) for way in ways(encoder).items()]
            found = [decide(bench.evidence(trial), own) for own in settings]
        verdicts = [judge(own.labels, trial.oracles.claimed) for own in found]
        counted = len(found[0].speakers) == len(recording.speakers)
        totals[kind] += [
            verdicts[0].scored,
            *(own.wrong for own in verdicts),
            counted,
            found[0].doubtful_count > counted,
        ]
        talking = verdicts[0].claimed & (found[0].labels >= 0)
        outputs += zip(found[0].confidence[talking], verdicts[0].wrong_outputs[talking], strict=True)
    print("| Kind | Segments |", " | ".join(ways(encoder)), "| Counts right | Wrong counts called doubtful |")
    for kind, cells in [*totals.items(), ("All", sum(totals.values()))]:
        print(f"| {kind} |", " | ".join(map(str, cells)), "|")
    sure, wrong = np.array(sorted(outputs)).T
    print(
        f"The least sure tenth of the outputs holds {wrong[: len(wrong) // 10].sum() / wrong.sum():.0%} of the errors"
    )
    for tenth in np.unique(tenths := (10 * sure).astype(int)):
        own = tenths == tenth
        print(f"{own.sum()} outputs with a confidence of {sure[own].mean():.0%}: {1 - wrong[own].mean():.0%} are right")


if __name__ == "__main__":
    name = sys.argv[2] if len(sys.argv) > 2 else "CAM++"
    real(name) if sys.argv[1] == "real" else simulated(sys.argv[1], name)
