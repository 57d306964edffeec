"""Embeddings kept on disk by audio and encoder, with what they cost, so that a cached run reports honest times."""

import hashlib
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from speakerstitch.core.errors import OutputError
from speakerstitch.core.types import ENCODER_RATE, Encoder, Floats
from speakerstitch.models.encoders.checked import CheckedEncoder

_TABLE = "CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, embedding BLOB, cpu REAL, wall REAL)"


def default_cache() -> Path:
    return user_cache_path("speakerstitch", appauthor=False) / "embeddings.sqlite"


def clocks() -> Floats:
    """Seconds of CPU and of wall time."""
    return np.array([time.process_time(), time.perf_counter()])


class CachedEncoder:
    """An encoder that remembers. With no `path` it encodes everything anew.

    owed: (CPU, wall) seconds to add to a measured time: what the cached embeddings took, less loading the model.
    cached_seconds: the audio that was found in the cache.
    """

    def __init__(self, encoder: str | Encoder, device: str = "cpu", path: Path | None = None) -> None:
        self.owed = np.zeros(2)
        self.cached_seconds = 0.0
        self._encoder, self._device, self._path = CheckedEncoder(encoder, device), device, path
        self.__qualname__ = self._encoder.name

    @property
    def distance_scale(self) -> float:
        return self._encoder.distance_scale

    def notes(self) -> list[str]:
        """What the user should know about the runs so far."""
        cached = f"{self.cached_seconds:.0f} s of audio came from the cache, and count at the time they first took"
        return [note for note in (self._encoder.note, self.cached_seconds and cached) if note]

    @cached_property
    def _fingerprint(self) -> bytes:
        """A name can stand for other weights tomorrow, so an encoder is also known by what it makes of one signal."""
        started = clocks()
        probe = np.sin(np.linspace(0, 100, ENCODER_RATE) ** 2).astype(np.float32) / 10
        answer = np.round(self._encoder([probe]) * 1000).astype(np.int32)
        self.owed -= clocks() - started
        return hashlib.sha256(f"{self._encoder.name}\0{self._device}\0".encode() + answer.tobytes()).digest()

    def __call__(self, waveforms: Sequence[Floats]) -> Floats:
        prefix = self._fingerprint
        if self._path is None:
            return self._encoder(waveforms)
        keys = [hashlib.sha256(prefix + np.asarray(clip, np.float32).tobytes()).digest() for clip in waveforms]
        found: dict[int, Floats] = {}
        with self._database(self._path) as database:
            for index, key in enumerate(keys):
                if row := database.execute("SELECT * FROM embeddings WHERE key = ?", (key,)).fetchone():
                    found[index] = np.frombuffer(row[1], np.float32)
                    self.owed += row[2:]
                    self.cached_seconds += len(waveforms[index]) / ENCODER_RATE
            if missing := [index for index in range(len(keys)) if index not in found]:
                started = clocks()
                found.update(zip(missing, self._encoder([waveforms[index] for index in missing]), strict=True))
                cost = (clocks() - started) / sum(len(waveforms[index]) for index in missing)
                rows = [(keys[i], found[i].tobytes(), *(cost * len(waveforms[i])).tolist()) for i in missing]
                database.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?, ?)", rows)
        return np.array([found[index] for index in range(len(keys))])

    @staticmethod
    @contextmanager
    def _database(path: Path) -> Iterator[sqlite3.Connection]:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path, timeout=60)) as database, database:
                database.execute("PRAGMA synchronous = OFF")  # waiting for the disk would count as the method's time
                database.execute(_TABLE)
                yield database
        except (sqlite3.Error, OSError) as error:
            raise OutputError(f"the cache {path} can't be used ({error}); choose another, or use --no-cache") from error
