"""Read the user's file, run a template on it, and write the report's files."""

import tempfile
from base64 import b64encode
from dataclasses import replace
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
import pandas as pd
import typst
from nbformat import NotebookNode

from analysis.course.errors import UserError
from analysis.course.handouts import render
from analysis.course.notebooks import notebook_bytes, read_notebook, tags_of
from analysis.course.writing import check_writable, write_files
from analysis.reading import Observations, ReadError, read_observations
from analysis.resources import NOTEBOOKS

TALLY = "report-data.csv"
FILES = ["report.html", "report.pdf", "report.ipynb", "results.csv", TALLY]
MOST_EFFORTS = 2_000

_PICTURE = b"#set page(width: auto, height: auto, margin: 0pt)\n#image(bytes(sys.inputs.svg))"

# Run after the template's last cell, to hand back what the command itself writes and prints.
_HAND_BACK = """\
from pathlib import Path
from analysis.course.reports import wording
evidence.results().to_csv("results.csv", index=False, float_format="%.10g", lineterminator="\\n")
_ = Path("summary.txt").write_text(wording.summary(evidence), encoding="utf-8")"""


def write_report(kind: str, file: Path, out: Path, null_mean: float | None, **reading: Any) -> str:
    """Write a report in the folder `out`, all or nothing, and return a summary to print.

    Parameters
    ----------
    kind
        ``"schools"`` or ``"counts"``: the template's name.
    file, **reading
        What `read_observations` takes.
    out
        The folder. A report already there is replaced, unless it has been edited.
    null_mean
        A true mean to test.
    """
    if kind == "schools" and null_mean is not None and null_mean <= 1:
        raise UserError("A group has at least one animal, so --null-mean must be above 1.")
    check_writable(out, FILES, "report")
    if any((out / name).resolve() == file.resolve() for name in FILES):
        raise UserError(f"The report would replace {file}. Choose another folder with --out.")
    try:
        found = read_observations(file, allow_zero=kind == "counts", **reading)
    except ReadError as error:
        raise UserError(str(error)) from error

    tally, pooling = _tally(found)
    source = {
        "file": file.name,
        "column": found.column,
        "sheet": found.sheet,
        "effort": found.effort,
        "notes": found.notes + pooling,
        "changes": found.changes,
        "serial_correlation": _serial_correlation(found),
    }
    notebook = _fill_template(kind, source, null_mean)
    files = {TALLY: tally.to_csv(index=False, lineterminator="\n").encode("utf-8")}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        (scratch / TALLY).write_bytes(files[TALLY])
        handout = render(notebook, scratch, "The report")
        files["results.csv"] = (scratch / "results.csv").read_bytes()
        summary = (scratch / "summary.txt").read_text(encoding="utf-8")
    files["report.html"], files["report.pdf"] = handout.html.encode("utf-8"), handout.pdf
    files["report.ipynb"] = notebook_bytes(_for_jupyter(handout.notebook))
    write_files(out, files, "report")
    return f"{summary}\n\nWrote {out / 'report.html'}, with {', '.join(FILES[1:-1])} and {TALLY}."


def _tally(found: Observations) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Collapse the rows. Efforts that hardly differ are pooled, if there are very many."""
    rows = found.rows
    if "effort" not in rows or rows["effort"].nunique() <= MOST_EFFORTS:
        return found.tally(), ()
    # Each class takes its mean effort, which keeps the total, and so the Poisson rate, exact.
    classes = np.floor(np.log(rows["effort"]) / np.log(1.02))
    total = (rows["effort"] * rows["frequency"]).groupby(classes).transform("sum")
    pooled = rows.assign(effort=total / rows["frequency"].groupby(classes).transform("sum"))
    note = "For speed, efforts within 2% of one another were replaced by their mean."
    return replace(found, rows=pooled).tally(), (note,)


def _serial_correlation(found: Observations) -> float | None:
    """Return the rank correlation of neighbouring rows, if it is both real and large."""
    values = found.rows["count"] / found.rows.get("effort", 1)
    in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
    if in_order or (found.rows["frequency"] > 1).any():
        return None  # sorted or tallied, so the order says nothing
    ranks = values.rank().to_numpy()
    ranks = ranks - ranks.mean()
    correlation = float(ranks[1:] @ ranks[:-1] / (ranks @ ranks))
    return round(correlation, 2) if correlation > max(0.15, 3 / np.sqrt(len(ranks))) else None


def _fill_template(kind: str, source: dict[str, Any], null_mean: float | None) -> NotebookNode:
    notebook = read_notebook(NOTEBOOKS / "reports" / f"{kind}.ipynb")
    # The user's text enters the notebook here alone, and only as Python literals.
    fields = "".join(f"    {name}={value!r},\n" for name, value in source.items() if value)
    for cell in notebook.cells:
        if "parameters" in tags_of(cell):
            cell.source = (
                f'tally = pd.read_csv("{TALLY}")\n'
                f"source = Source(\n{fields})\nnull_mean = {null_mean!r}"
            )
        if "test" in tags_of(cell) and null_mean is None:
            cell.metadata.tags.append("remove-cell")
    notebook.cells.append(nbformat.v4.new_code_cell(_HAND_BACK, metadata={"tags": ["remove-cell"]}))
    return notebook


def _for_jupyter(notebook: NotebookNode) -> NotebookNode:
    """Drop the command's own cell, and swap SVG, which Jupyter hides until it is trusted."""
    notebook.cells = [cell for cell in notebook.cells if cell.source != _HAND_BACK]
    for cell in notebook.cells:
        for output in list(cell.get("outputs", [])):
            if svg := output.get("data", {}).pop("image/svg+xml", None):
                png = typst.compile(
                    _PICTURE,
                    format="png",
                    ppi=110,
                    sys_inputs={"svg": svg},
                    ignore_system_fonts=True,
                )
                output.data["image/png"] = b64encode(png).decode("ascii")
                caption = {"text/plain": output.metadata.likelihood.caption}
                after = cell.outputs.index(output) + 1
                cell.outputs.insert(after, nbformat.v4.new_output("display_data", caption))
    return notebook
