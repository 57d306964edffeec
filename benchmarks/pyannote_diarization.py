"""pyannote's stock diarization beside `DynamicClustering` and `accelerate`, all with segmentation-3.0 and CAM++.

python -m benchmarks.pyannote_diarization real      errors and CPU time on real recordings; it needs no `tune`
python -m benchmarks.pyannote_diarization tune      the stock clustering's settings, on the tuning recordings
python -m benchmarks.pyannote_diarization errors    DER, with no collar and with overlaps scored
python -m benchmarks.pyannote_diarization hindsight the stock threshold that is best on the reporting recordings
python -m benchmarks.pyannote_diarization speed     CPU time end to end, with nothing cached
"""

import json
import sys
import time
import warnings
from contextlib import redirect_stdout
from itertools import product

from pyannote.metrics.diarization import DiarizationErrorRate
from speakerstitch_pyannote import DynamicClustering, accelerate

from benchmarks.pyannote_sets import BATCH, SEGMENTATION, clips, files, thinned, with_cache
from tests.support.data import CACHE
from tests.support.pyannote_models import CamPlusPlus, stock_pipeline

TUNED = CACHE / "pyannote" / "stock.json"
THRESHOLDS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85)
SMALLEST_CLUSTERS = {0.1: (4, 8, 12, 20), 0.5: (1, 2, 3, 5)}  # by step


def stock(step=0.1, **options):
    return stock_pipeline(segmentation_step=step, segmentation_batch_size=BATCH, **options)


def score(pipeline, cached, given):
    """DER and its part that is confusion, in percent of all the speech, and how many recordings were counted right."""
    metric, counted, pipeline.training = DiarizationErrorRate(), 0, True
    for file in cached:
        speakers = len(file["reference"].labels())
        with redirect_stdout(None):  # the stock clustering prints advice
            found = pipeline(file, num_speakers=speakers if given else None).speaker_diarization
        metric(file["reference"], found, uem=file["scored"])
        counted += len(found.labels()) == speakers
    return 100 * abs(metric), 100 * metric["confusion"] / metric["total"], counted


def best_settings(pipeline, cached, given, sizes):
    grid = [{"threshold": threshold, "min_cluster_size": size} for threshold, size in product(THRESHOLDS, sizes)]
    errors = [score(pipeline.instantiate({"clustering": point}), cached, given)[0] for point in grid]
    return grid[errors.index(min(errors))], min(errors)


def tune():
    """Apart for each step, for long recordings and clips, and for the count given or not."""
    whole, tuned = [with_cache(file, stock()) for file in files("tuning")], {}
    for step, sizes in SMALLEST_CLUSTERS.items():
        pipeline = stock(step)
        # In a clip, pyannote lowers the smallest cluster to a tenth of the embeddings, so larger sizes are all one.
        for group, recordings, tried in (("reporting", whole, sizes), ("real", _clips(whole), sizes[:2])):
            cached = [thinned(file, pipeline) for file in recordings]
            for given in (False, True):
                settings, error = best_settings(pipeline, cached, given, tried)
                tuned[f"{step} {group} {given}"], tried = settings, [settings["min_cluster_size"]]
                print(f"step {step}, for {group}, count given {given}: {settings}, DER {error:.2f}", flush=True)
    TUNED.write_text(json.dumps(tuned))


def _clips(recordings):
    return [clip for file in recordings for clip in clips(file)]


def errors(*groups):
    tuned, full, half = json.loads(TUNED.read_text()), stock(), stock(0.5)
    component, fast = DynamicClustering().install(stock()), accelerate(stock())
    print("| Recordings | Pipeline | DER (confusion), counted right | The same with the count given |")
    for group in groups or ("reporting", "development", "real"):
        cached = [with_cache(file, full) for file in files(group)]
        kind = "real" if group == "real" else "reporting"
        step = stock(fast.segmentation_step)
        segmented = [file | {fast.CACHED_SEGMENTATION: thinned(file, step)[SEGMENTATION]} for file in cached]
        contest = {
            "stock": (full, cached),
            "stock, step 0.5": (half, [thinned(file, half) for file in cached]),
            "DynamicClustering": (component, cached),
            "accelerate": (fast, segmented),
        }
        for name, (pipeline, inputs) in contest.items():
            cells = []
            for given in (False, True):
                if name.startswith("stock"):
                    pipeline.instantiate({"clustering": tuned[f"{pipeline.segmentation_step} {kind} {given}"]})
                cells.append("{:.1f} ({:.1f}), {}/{}".format(*score(pipeline, inputs, given), len(inputs)))
            print("|", " | ".join([group, name, *cells]), "|", flush=True)


def real():
    """The stock clustering gets the settings that are best on these very recordings, which is in its favour."""
    print("| Recordings | Pipeline | DER (confusion), counted right | The same with the count given | CPU time |")
    for group in ("conversations", "real"):
        full, took, inputs = stock(), {}, {}
        contest = {
            "stock": full,
            "DynamicClustering": DynamicClustering().install(stock()),
            "accelerate": accelerate(stock()),
        }
        for name in ("stock", "accelerate"):
            inputs[name], start = list(files(group)), time.process_time()
            for file in inputs[name]:  # in training mode, the file keeps what was computed
                contest[name].training = True
                contest[name](file)
            took[name] = f"{time.process_time() - start:.0f} s"
        for name, pipeline in contest.items():
            cached, cells = inputs.get(name, inputs["stock"]), []
            for given in (False, True):
                if name == "stock":
                    full.instantiate({"clustering": best_settings(full, cached, given, SMALLEST_CLUSTERS[0.1][::2])[0]})
                cells.append("{:.1f} ({:.1f}), {}/{}".format(*score(pipeline, cached, given), len(cached)))
            print("|", " | ".join([group, name, *cells, took.get(name, "")]), "|", flush=True)


def hindsight():
    full = stock()
    cached = [with_cache(file, full) for file in files("reporting")]
    size = json.loads(TUNED.read_text())["0.1 reporting False"]["min_cluster_size"]
    print(*(f"count given {given}: {best_settings(full, cached, given, [size])}" for given in (False, True)), sep="\n")


def speed():
    """Both ways in which pyannote runs an encoder: on the masked frames alone, and on whole windows with weights."""
    file = next(file for file in files("development") if file["uri"].endswith("count-5a"))
    tuned = json.loads(TUNED.read_text())["0.1 reporting False"]["threshold"]
    for encoder, embedding, seconds in (
        ("ONNX, masked frames", None, 300),
        ("torch, whole windows", CamPlusPlus(), 120),
    ):
        full, half = (stock(step, embedding=embedding, threshold=tuned) for step in (0.1, 0.5))
        took = {}
        for name, pipeline in {"stock": full, "stock, step 0.5": half, "accelerate": accelerate(full)}.items():
            for length in (3, seconds):  # the first call only warms up
                waveform, start = file["waveform"][:, : length * file["sample_rate"]], time.process_time()
                pipeline({"waveform": waveform, "sample_rate": file["sample_rate"]})
                took[name] = time.process_time() - start
            print(f"| {encoder}, {seconds} s | {name} | {took[name]:.1f} s | {took['stock'] / took[name]:.1f}x |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"real": real, "tune": tune, "errors": errors, "hindsight": hindsight, "speed": speed}[sys.argv[1]](*sys.argv[2:])
