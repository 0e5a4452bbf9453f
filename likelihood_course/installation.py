"""Notice when edits to a clone's code go unused, because an installed copy runs instead."""

from pathlib import Path

from analysis.resources import BUNDLED, ROOT

_INSTALLED = Path(__file__).parents[1]


def code_warning() -> str | None:
    """Return what to say if the lessons are a clone's, and its code is not the code that runs."""
    if ROOT == BUNDLED or ROOT.samefile(_INSTALLED):
        return None
    for package in ["analysis", "likelihood_course"]:
        for path in sorted((ROOT / package).rglob("*")):
            name = path.relative_to(ROOT)
            if path.is_file() and _is_source(name) and not _is_installed(name):
                return (
                    f"Warning: {path} differs from the installed code, which is what runs. "
                    f"To use the clone's code, run `pip install -e .` in {ROOT}"
                )
    return None


def _is_source(name: Path) -> bool:
    return not any(part.startswith((".", "__pycache__")) for part in name.parts)


def _is_installed(name: Path) -> bool:
    copy = _INSTALLED / name
    return copy.is_file() and copy.read_bytes() == (ROOT / name).read_bytes()
