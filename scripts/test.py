"""Set up .venv if need be, then run the linter, the type checker and the tests. Arguments go to pytest."""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PROJECT = ROOT / "pyproject.toml"
REQUIREMENTS = ROOT / "scripts" / "requirements-test.txt"
WITHOUT_DEPENDENCIES = ROOT / "scripts" / "requirements-no-deps.txt"
STAMP = VENV / "installed.sha256"


def succeeds(*arguments: str | Path) -> bool:
    print("+ python", *arguments, flush=True)
    return subprocess.run([PYTHON, *arguments], cwd=ROOT).returncode == 0


def install(*arguments: str | Path) -> None:
    # Only a small part of the toolkits is ever imported, so compiling all of it would be wasted.
    if not succeeds("-m", "pip", "install", "--quiet", "--no-compile", *arguments):
        sys.exit("The test environment could not be installed.")


def mend_torchaudio() -> None:
    """PyPI's torchaudio links CUDA, so it can't load beside a CPU build of torch. The tests need only its Python."""
    if subprocess.run([PYTHON, "-c", "import torchaudio"], capture_output=True).returncode:
        for library in VENV.glob("lib/python*/site-packages/torchaudio/lib/*.so"):
            library.unlink()


def prepare() -> None:
    import tomllib

    recipe = b"".join(path.read_bytes() for path in (PROJECT, REQUIREMENTS, WITHOUT_DEPENDENCIES))
    digest = hashlib.sha256(recipe + bytes(ROOT)).hexdigest()
    if PYTHON.exists() and STAMP.exists() and STAMP.read_text() == digest:
        return
    print("Installing the test environment in .venv. This takes a few minutes, once.", flush=True)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    extras = tomllib.loads(PROJECT.read_text(encoding="utf-8"))["project"]["optional-dependencies"]
    # Alone and first, so that no toolkit brings in another build.
    install(next(line for line in REQUIREMENTS.read_text().splitlines() if line.startswith("torch==")))
    install("--requirement", REQUIREMENTS, "--editable", f".[{','.join(extras)}]")
    install("--no-deps", "--requirement", WITHOUT_DEPENDENCIES)
    mend_torchaudio()
    STAMP.write_text(digest)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (any Python may start this script)
        sys.exit("speakerstitch needs Python 3.11 or later.")
    prepare()
    os.environ["PATH"] = f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process that a test starts compiles the toolkits anew
    if not shutil.which("ffmpeg"):
        print("FFmpeg is not on PATH, so the tests that need it will be skipped.", flush=True)
    checks = {
        "ruff check": ["-m", "ruff", "check", "."],
        "ruff format": ["-m", "ruff", "format", "--check", "."],
        "mypy": ["-m", "mypy", *(name for name in ("src", "adapters") if (ROOT / name).is_dir())],
        "layers": ["-c", "import sys, importlinter.cli; sys.exit(importlinter.cli.lint_imports())"],
        "pytest": ["-m", "pytest", *sys.argv[1:]],
    }
    with ThreadPoolExecutor(2) as pool:  # the tests start beside the type checker, which uses one core
        passed = list(pool.map(lambda arguments: succeeds(*arguments), checks.values()))
    if failed := [name for name, own in zip(checks, passed, strict=True) if not own]:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
