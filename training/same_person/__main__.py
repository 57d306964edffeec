"""Fit the same-person model and the confidence, and write alignment/dynamic/fitted.json.

    OMP_NUM_THREADS=1 python -m training.same_person

The first run makes and encodes about 840 recordings, which takes about 70 minutes. They are explored with the weights
in place, so delete .cache/same-person/ after a change to the method, and expect slightly other weights.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from speakerstitch.alignment.dynamic import fitted
from speakerstitch.core.types import Floats
from training.same_person.cases import GROUPS
from training.same_person.examples import Example, outputs_of, pairs_of
from training.same_person.studies import Study, studies

WEIGHTS = {
    "tiger": 12,
    "tiger-windows": 12,
    "conversations": 4,
    "excerpts": 3,
    "real-windows": 4,
    "excerpts-windows": 3,
    "altered-windows": 1.5,
}  # real ones are few
HEARD_BY = {"CAM++": list(GROUPS), "signed": ["quiet", "hard", "alone", *WEIGHTS]}
RIDGE = 0.3
ROUNDS = 2  # since the order of the merges depends on the weights
# All other terms can only speak for one person, or for a right label, whatever the recordings suggest.
EITHER_WAY = {
    "one",
    "only two",
    "groups",
    "groups, for long",
    "probes",
    "attested",
    "larger weight",
    "quality",
    "windows",
}
# Set by hand: few of these recordings have a lone talker who varies much, and many have two people on one spot.
LEAST = {"the only seat": 2.5}
CUES = ("seat", "ripple", "timbre", "pitch", "stranger")  # a term with one of these words needs audio


def fit(examples: list[Example], without: Iterable[str] = ()) -> dict[str, float]:
    names = [name for name in examples[0].terms if not any(word in name for word in without)]
    terms = np.array([[example.terms[name] for name in names] for example in examples])
    answers, weights = np.array([(example.answer, example.weight) for example in examples]).T

    def loss(found: Floats) -> tuple[float, Floats]:
        odds = terms @ found
        total = weights @ (np.logaddexp(0, odds) - answers * odds) + RIDGE / 2 * found @ found
        return total, terms.T @ (weights * (expit(odds) - answers)) + RIDGE * found

    bounds = [(None if name in EITHER_WAY else LEAST.get(name, 0), None) for name in names]
    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12)
    return {name: round(weight, 3) for name, weight in zip(names, best.x.tolist(), strict=True) if weight}


def main() -> None:
    def gathered(examples_of: Callable[[Study], Iterator[Example]], weights: dict[str, float]) -> list[Example]:
        return [
            example._replace(weight=example.weight * weights.get(group, 1))
            for encoder, groups in HEARD_BY.items()
            for group in groups
            for study in studies(group, encoder)
            for example in examples_of(study)
        ]

    for _ in range(ROUNDS):
        pairs = gathered(pairs_of, WEIGHTS)
        fitted.WEIGHTS["with cues"] = fit([pair for pair in pairs if pair.cued])
        fitted.WEIGHTS["without cues"] = fit(pairs, CUES)
    fitted.WEIGHTS["confidence"] = fit(outputs := gathered(outputs_of, {}))
    Path(str(fitted.FILE)).write_text(json.dumps(fitted.WEIGHTS, indent=1) + "\n", encoding="utf-8")
    print(f"Fitted on {len(pairs)} pairs and {len(outputs)} outputs")


if __name__ == "__main__":
    main()
