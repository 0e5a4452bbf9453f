"""Where the course's data and notebooks are.

Inside a clone they are the clone's, however the package was installed, so that edits to them take
effect. Anywhere else they are those that came with the package.
"""

from contextlib import suppress
from pathlib import Path

_PACKAGE = Path(__file__).parent
_PARTS_OF_A_CLONE = ["analysis", "likelihood_course", "data", "notebooks"]


def _enclosing_clone() -> Path | None:
    """Return the clone of the course that holds the working folder, if there is one."""
    with suppress(OSError):  # The working folder may be unreadable, or deleted.
        for folder in [Path.cwd(), *Path.cwd().parents]:
            if all((folder / part).is_dir() for part in _PARTS_OF_A_CLONE):
                return folder
    return None


# A wheel carries both folders inside the package; an editable install has them beside it.
BUNDLED = _PACKAGE / "bundled"
ROOT = _enclosing_clone() or (BUNDLED if BUNDLED.is_dir() else _PACKAGE.parent)

DATA = ROOT / "data"
NOTEBOOKS = ROOT / "notebooks"
