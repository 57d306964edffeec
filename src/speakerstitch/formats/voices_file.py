"""Voices files: people's voiceprints as JSON, with the encoder that made them. docs/names.md describes the format."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from speakerstitch.core.errors import InputError, OutputError
from speakerstitch.core.types import Floats
from speakerstitch.core.voiceprint import Voiceprint
from speakerstitch.formats.staging import write_whole
from speakerstitch.formats.text import read_text

FORMAT = 1
SAME_ENCODER = 0.98  # cosine of two signatures; another device or runtime stays far above it


@dataclass
class VoicesFile:
    """signature: what the encoder makes of a fixed sound. It identifies the encoder wherever its file lies."""

    encoder: str
    signature: Floats
    people: dict[str, list[Voiceprint]] = field(default_factory=dict)

    def check_encoder(self, other: "VoicesFile", name: str) -> None:
        if other.signature.shape != self.signature.shape or other.signature @ self.signature < SAME_ENCODER:
            raise InputError(
                f"{name} was made with another encoder ({self.encoder}) than {other.encoder}; "
                "use that one, or enroll the people again in a new file"
            )


def read_voices(path: Path) -> VoicesFile:
    text = read_text(path)
    try:
        document = json.loads(text, object_pairs_hook=_merged)
        version = document["format"]
        if version == FORMAT:
            signature = _vector(document["encoder"]["signature"])
            people = {name: _prints(name, prints, len(signature)) for name, prints in document["people"].items()}
            return VoicesFile(str(document["encoder"]["name"]), signature, people)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a voices file ({cause}); `speakerstitch enroll` makes one") from error
    raise InputError(f"{path} has format {version!r}, but this release reads format {FORMAT}; upgrade speakerstitch")


def _merged(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Someone who gives two speakers one name means them to be one person, and not for one to be forgotten."""
    merged: dict[str, Any] = {}
    for key, value in pairs:
        merged[key] = merged[key] + value if key in merged else value
    return merged


def _vector(values: Any) -> Floats:
    vector = np.array(values, np.float32)
    if vector.ndim != 1 or not np.isfinite(vector).all():
        raise ValueError("an embedding is not a list of numbers")
    return vector


def _prints(name: str, entries: Any, dimension: int) -> list[Voiceprint]:
    def read(entry: Any) -> Voiceprint:
        mean, likeness, clips = _vector(entry["mean"]), float(entry["likeness"]), entry.get("clips")
        if len(mean) != dimension or not 0 < likeness < 1 or not (clips is None or clips >= 1):
            raise ValueError(f"the entry {name!r} is damaged")
        narrow = read(entry["narrow"]) if "narrow" in entry else None
        return Voiceprint(mean, likeness, clips, narrow, entry.get("no_treble") is True)

    if not name.strip() or not entries:
        raise ValueError(f"the entry {name!r} is damaged")
    return list(map(read, entries))


def add_voices(path: Path, added: VoicesFile, rename: Callable[[VoicesFile], dict[str, str]] | None = None) -> None:
    """Add to a file, or make it. Nothing in it is lost, even if several runs add at once.

    rename: given the file as it is just now, the names under which some of the people are to be added instead.
    """
    import filelock

    try:
        with filelock.FileLock(path.with_name(f".{path.name}.lock")):
            voices = read_voices(path) if path.exists() else replace(added, people={})
            voices.check_encoder(added, str(path))
            names = rename(voices) if rename else {}
            for name, prints in added.people.items():
                voices.people.setdefault(names.get(name, name), []).extend(prints)
            _write(path.resolve(), voices)
    except OutputError:
        raise
    except OSError as error:
        raise OutputError(f"{path} could not be written: {error.strerror or error}") from error


def _write(path: Path, voices: VoicesFile) -> None:
    def numbers(vector: Floats) -> list[float]:
        return [round(value, 6) for value in vector.tolist()]

    def entry(own: Voiceprint) -> dict[str, Any]:
        fields = {"likeness": round(own.likeness, 6), "clips": own.clips, "no_treble": own.no_treble}
        vectors = {"mean": numbers(own.mean), "narrow": own.narrow and entry(own.narrow)}
        return {key: value for key, value in {**fields, **vectors}.items() if value}

    encoder = {"name": voices.encoder, "signature": numbers(voices.signature)}
    people = [
        f"  {json.dumps(name, ensure_ascii=False)}: {json.dumps(list(map(entry, prints)))}"
        for name, prints in voices.people.items()
    ]
    text = (
        f'{{"format": {FORMAT},\n "encoder": {json.dumps(encoder)},\n "people": {{\n' + ",\n".join(people) + "\n }}\n"
    )
    write_whole(path, text, private=True)  # as befits biometric data
