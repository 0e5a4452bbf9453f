"""Run Typst, with the same fonts on every machine."""

import re
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import typst

TEMPLATES = Path(__file__).with_name("templates")

# Scripts that no bundled font has: those of South and East Asia, Ethiopic, emoji.
_UNBUNDLED = re.compile(
    "[\u0700-\u1cff\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef\U0001f300-\U0003ffff]"
)


def package_folder(name: str) -> Path:
    """Return where a package is installed, without the time it takes to import it."""
    spec = find_spec(name)
    assert spec and spec.origin, f"{name} is not installed"
    return Path(spec.origin).parent


def quote(text: str) -> str:
    """Return `text` as a Typst string, in which nothing is markup."""
    escaped = re.sub(r'[\\"\x00-\x1f]', lambda match: f"\\u{{{ord(match[0]):x}}}", text)
    return f'"{escaped}"'


def typeset(source: str, files: dict[str, bytes], to: Literal["pdf", "html"]) -> bytes:
    """Compile `source`, which can read `files` by name and nothing else."""
    fonts = _fonts(with_system=bool(_UNBUNDLED.search(source)))
    with tempfile.TemporaryDirectory() as root:
        for name, content in (files | {"main.typ": source.encode("utf-8")}).items():
            Path(root, name).write_bytes(content)
        compiled = typst.compile(Path(root, "main.typ"), format=to, font_paths=fonts)
    assert isinstance(compiled, bytes)
    return compiled


@cache
def _fonts(with_system: bool) -> typst.Fonts:
    # Matplotlib's fonts supply rarer symbols, and the text of any SVG that names them.
    folder = package_folder("matplotlib") / "mpl-data" / "fonts" / "ttf"
    return typst.Fonts(include_system_fonts=with_system, font_paths=[folder])
