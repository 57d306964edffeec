"""A live run with many people and no repeated audio: the CPU time of each quarter of an hour, and the tracks.

python -m benchmarks.live [MINUTES] [SEED]
"""

import sys
import time

import numpy as np

from speakerstitch import Stitcher
from speakerstitch.evaluation.voices import Voice, find_speakers
from tests.support import data
from tests.support.sets import longest_chapter
from tests.support.weights import campplus_onnx

RATE, PEOPLE, QUARTER = 16000, 24, 300  # segments


def segments(count, random):
    """Turns of 2 to 8 s. Each person reads one chapter, and the separator is a plain mix with leakage."""
    names = [*data.REPORTING_WOMEN, *data.REPORTING_MEN, *data.TUNING_WOMEN[:2], *data.TUNING_MEN[:2]][:PEOPLE]
    readers = find_speakers(data.DATA / "speech" / "eval", names)
    voices = [Voice(longest_chapter(files), random) for files in readers.values()]
    streams, turn = np.zeros((2, 0), np.float32), 0
    for _ in range(count):
        while streams.shape[1] < 4 * RATE:
            speech = 0.05 * voices[random.integers(PEOPLE)].speech(round(random.uniform(2, 8) * RATE))
            gains, turn = np.roll([1, 0.03], turn), turn + 1
            streams = np.hstack([streams, np.outer(gains, np.pad(speech, (0, RATE // 2)))])
        yield random.permutation(streams[:, : 4 * RATE]) + random.normal(0, 1e-3, (2, 4 * RATE))
        streams = streams[:, 3 * RATE :]


def main(minutes=90, seed=0):
    stitcher, spent = Stitcher(RATE, 3, encoder=f"onnx:{campplus_onnx()}"), 0
    for index, outputs in enumerate(segments(20 * minutes, np.random.default_rng(seed)), 1):
        started = time.process_time()
        stitcher.push(outputs)
        spent += time.process_time() - started
        if index % QUARTER == 0:
            print(f"{index // 20} minutes: {spent:.0f} CPU-s, {len(stitcher.speakers)} tracks", flush=True)
            spent = 0


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
