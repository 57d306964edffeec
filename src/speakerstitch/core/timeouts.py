"""The hub's timeouts. It reads them once, and the toolkits use it too, so this runs as our package loads."""

import os

LONGEST = 86_400  # seconds


def limit_hub_timeouts() -> None:
    """A huge one is meant as "for ever", but beyond 24 days it overflows in httpcore2, and no download starts."""
    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        if (seconds := os.environ.get(name, "")).isdecimal():
            os.environ[name] = str(min(int(seconds), LONGEST))
