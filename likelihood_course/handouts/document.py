"""Convert an executed notebook into the body of a web page and the body of a PDF."""

import hashlib
import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from likelihood_course.errors import UserError
from likelihood_course.execution import Run
from likelihood_course.handouts.formulas import FormulaError, Formulas
from likelihood_course.handouts.images import load_image
from likelihood_course.handouts.layout import arrange, to_html, to_typst
from likelihood_course.handouts.pieces import Piece, pieces_of
from likelihood_course.handouts.typesetting import package_folder
from likelihood_course.notebooks import locate, tags_of


@dataclass(frozen=True)
class Document:
    """One handout, ready to be set alone or with others. It holds only what JSON can."""

    name: str  # of its files, without the extension
    lesson: int | None  # its number, if it is one of the course's lessons
    title: dict[str, str]  # as "text", "html" and "typst"
    sections: list[dict[str, str]]  # the "anchor" and "html" of each
    glyphs: str  # the shapes that its formulas use on a web page
    html: str
    typst: str
    images: dict[str, str]  # in base 64, by the names that `typst` uses


def compose(run: Run, name: str, lesson: int | None = None) -> Document:
    """Convert an executed notebook, or raise a `UserError` naming the cell that cannot be."""
    pieces = list(pieces_of(run.notebook))

    def error_in(piece: int, message: object) -> UserError:
        return UserError(f"{locate(run.name, run.notebook, pieces[piece].cell)}: {message}.")

    # Images of all the lessons share one folder when the whole course is typeset.
    prefix = f"image-{hashlib.sha256(name.encode('utf-8')).hexdigest()[:8]}-"
    converted = _pandoc(name, prefix, pieces)
    if problem := converted.get("problem"):
        raise error_in(problem["piece"], problem["message"])
    for piece, forms in zip(pieces, converted["pieces"], strict=True):
        piece.html, piece.typst = forms["html"], forms["typst"]
    try:
        formulas = Formulas(converted["formulas"])
    except FormulaError as error:
        raise error_in(error.piece, error) from error

    images = {}
    for image in converted["images"]:
        cell = run.notebook.cells[pieces[image["piece"]].cell]
        try:
            images[image["name"]] = load_image(image["source"], cell, run.folder)
        except ValueError as error:
            raise error_in(image["piece"], error) from error

    def finish(html: str) -> str:
        pattern = rf'(?<=<img src="){prefix}\d+'
        return re.sub(pattern, lambda match: images[match[0]].uri, formulas.fill(html))

    # Solutions count their figures apart, so that both editions number the others alike.
    counts: Counter[str] = Counter()
    for piece in pieces:
        if piece.image:
            series = "S" if "solution" in tags_of(run.notebook.cells[piece.cell]) else ""
            counts[series] += 1
            piece.label = f"Figure {'' if lesson is None else f'{lesson}.'}{series}{counts[series]}"
            piece.typst = f"{prefix}figure-{counts.total()}"
            images[piece.typst] = piece.image

    parts = arrange(pieces, run.notebook)
    return Document(
        name=name,
        lesson=lesson,
        title=converted["title"] | {"html": finish(converted["title"]["html"])},
        sections=[section | {"html": finish(section["html"])} for section in converted["sections"]],
        glyphs=formulas.glyphs,
        html=finish(to_html(parts)),
        typst=to_typst(parts),
        images={key: image.encoded for key, image in images.items()},
    )


def _pandoc(name: str, prefix: str, pieces: list[Piece]) -> dict[str, Any]:
    request = {
        "name": name,
        "prefix": prefix,
        "pieces": [{"kind": piece.kind, "text": piece.text} for piece in pieces],
    }
    # The bundled pandoc, not whichever is newest on the machine: the result must not vary.
    finished = subprocess.run(
        [package_folder("pypandoc") / "files" / "pandoc", "lua", "-E", "convert.lua"],
        input=json.dumps(request).encode("ascii"),
        cwd=Path(__file__).with_name("pandoc"),
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(finished.stdout)
