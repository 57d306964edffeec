"""Finding a Whisper model, in a folder or on the hub."""

import hashlib
import re
from pathlib import Path

from speakerstitch.core.errors import InputError
from speakerstitch.models.downloads import downloading, reach
from speakerstitch.transcripts.options import DEFAULT_MODEL

REVISIONS = {DEFAULT_MODEL: "41f01f3fe87f28c78e2fbf8b568835947dd65ed9"}  # as tested
CONFIG_FILE = "config.json"
SMALL_FILES = ["*.json", "merges.txt"]
WEIGHTS = ("model.safetensors", "model-*.safetensors", "pytorch_model.bin")  # a repository may hold several forms
SAMPLE_BYTES, SAMPLE_STEP = 2**12, 2**21


def model_folder(model: str) -> Path:
    """model: a folder as transformers saves it, or OWNER/REPO."""
    folder = Path(model).expanduser()
    if (folder / CONFIG_FILE).is_file():
        return folder
    if folder.exists() or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        raise InputError(f"{model} is neither a folder with {CONFIG_FILE} nor OWNER/REPO, such as openai/whisper-small")
    with downloading(model, "--model FOLDER"):
        return _downloaded(model, REVISIONS.get(model))


def model_identity(folder: Path) -> str:
    """A digest of its settings and of a sample of its weights, so it is the same for a copy on another machine."""
    digest = hashlib.sha256((folder / CONFIG_FILE).read_bytes())
    for path in sorted(path for pattern in WEIGHTS for path in folder.glob(pattern)):
        with path.open("rb") as file:
            for place in range(0, path.stat().st_size, SAMPLE_STEP):
                file.seek(place)
                digest.update(file.read(SAMPLE_BYTES))
    return digest.hexdigest()[:16]


def _downloaded(name: str, revision: str | None) -> Path:
    """A model that is there already is used without asking the hub."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    cached = try_to_load_from_cache(name, CONFIG_FILE, revision=revision)
    if isinstance(cached, str) and _has_weights(Path(cached).parent):
        return Path(cached).parent
    reach(name, CONFIG_FILE, revision)
    folder = Path(str(snapshot_download(name, revision=revision, allow_patterns=SMALL_FILES)))
    for pattern in WEIGHTS:  # last, since they mark a whole download
        if not _has_weights(folder):
            snapshot_download(name, revision=revision, allow_patterns=pattern)
    return folder


def _has_weights(folder: Path) -> bool:
    """Shards are named model-00001-of-00002."""
    shards = sorted(folder.glob(WEIGHTS[1]))
    return len(shards) == int(shards[0].stem[-5:]) if shards else any((folder / name).exists() for name in WEIGHTS)
