"""Model files from Hugging Face."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from speakerstitch.core.errors import InputError, ModelError

# The defaults are held to the revisions that were tested. Other repositories give their newest.
REVISIONS = {
    "JusperLee/TIGER-speech": "f0340340b2d9bbf72074edf8c076dcab59a10ba2",
    "onnx-community/pyannote-segmentation-3.0": "733a93b6473d019a773298e08cefa686894b1854",
}


@contextmanager
def downloading(what: str, remedy: str) -> Iterator[None]:
    """Any failure, as one line that names the way to work offline."""
    try:
        yield
    except Exception as error:
        cause = next((line for line in str(error).splitlines() if line.strip()), type(error).__name__)
        raise ModelError(f"could not download {what} ({cause}); to work offline use {remedy}") from error


def reach(repository: str, file: str, revision: str | None) -> None:
    """Ask once before a download, which without a network retries for half a minute and then hides the cause."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    get_hf_file_metadata(hf_hub_url(repository, file, revision=revision), timeout=constants.HF_HUB_ETAG_TIMEOUT)


def download(name: str, kind: str, remedy: str) -> Path:
    """name: OWNER/REPO/FILE. The other two go into the message of a failure."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    parts = name.split("/", 2)
    if len(parts) != 3 or not all(parts):
        raise InputError(f"hub:{name} should read hub:OWNER/REPO/FILE")
    repository, file = "/".join(parts[:2]), parts[2]
    revision = REVISIONS.get(repository)
    with downloading(f"the {kind} {name}", remedy):
        # A cached file is used without asking the hub, so that results and voiceprints don't shift under the user.
        path = try_to_load_from_cache(repository, file, revision=revision)
        if not isinstance(path, str):
            reach(repository, file, revision)
            path = hf_hub_download(repository, file, revision=revision)
    return Path(path)
