"""One clean track per speaker from a speech separator's segments."""

import lazy_loader

from speakerstitch.core.telemetry import silence_runtime
from speakerstitch.core.timeouts import limit_hub_timeouts

silence_runtime()
limit_hub_timeouts()

# __init__.pyi lists the public names. Each is imported on first use, so that `--help` needs no NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
