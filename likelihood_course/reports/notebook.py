"""The report's notebook: a template filled in for the command, then tidied for the user."""

from base64 import b64encode

import nbformat
import typst
from nbformat import NotebookNode

from analysis.course.reports.source import Source
from analysis.resources import NOTEBOOKS
from likelihood_course.notebooks import read_notebook, tags_of

TALLY, RESULTS, SUMMARY = "report-data.csv", "results.csv", "summary.txt"

_PICTURE = b"#set page(width: auto, height: auto, margin: 0pt)\n#image(bytes(sys.inputs.svg))"

# Run after the template's last cell, to hand back what the command itself writes and prints.
_HAND_BACK = f"""\
from pathlib import Path
from analysis.course.reports.answer import summary
evidence.results().to_csv("{RESULTS}", index=False, float_format="%.10g", lineterminator="\\n")
_ = Path("{SUMMARY}").write_text(summary(evidence), encoding="utf-8")"""


def fill_template(kind: str, source: Source, null_mean: float | None) -> NotebookNode:
    """Return a template that reads the tally, and leaves the results and summary beside it."""
    notebook = read_notebook(NOTEBOOKS / "reports" / f"{kind}.ipynb")
    # The user's text enters the notebook here alone, and only as Python literals.
    fields = "".join(f"    {name}={value!r},\n" for name, value in vars(source).items() if value)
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


def for_jupyter(notebook: NotebookNode) -> NotebookNode:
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
