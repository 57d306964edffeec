"""The logistic models that `python -m training.same_person` fits."""

import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Any, TypeAlias

Terms: TypeAlias = Mapping[str, Any]
"""What a model weighs, by name: numbers, or arrays of one shape."""

FILE = files(__package__) / "fitted.json"
WEIGHTS: dict[str, dict[str, float]] = json.loads(FILE.read_bytes())


def log_odds(model: str, terms: Terms) -> Any:
    return sum(weight * terms[name] for name, weight in WEIGHTS[model].items())
