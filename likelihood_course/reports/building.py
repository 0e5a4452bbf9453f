"""Read the user's file, run a template on it, and write the report's files."""

import tempfile
from pathlib import Path
from typing import Any

from analysis.reading import ReadError, read_observations
from likelihood_course.errors import UserError
from likelihood_course.handouts import render
from likelihood_course.notebooks import notebook_bytes
from likelihood_course.reports.condensing import condense
from likelihood_course.reports.kinds import KINDS
from likelihood_course.reports.notebook import RESULTS, SUMMARY, TALLY, fill_template, for_jupyter
from likelihood_course.writing import check_writable, write_files

FILES = ["report.html", "report.pdf", "report.ipynb", RESULTS, TALLY]


def write_report(kind: str, file: Path, out: Path, null_mean: float | None, **reading: Any) -> str:
    """Write a report in the folder `out`, all or nothing, and return a summary to print.

    Parameters
    ----------
    kind
        One of `KINDS`: the template's name.
    file, **reading
        What `read_observations` takes.
    out
        The folder. A report already there is replaced, unless it has been edited.
    null_mean
        A true mean to test.
    """
    if not KINDS[kind].zeros and null_mean is not None and null_mean <= 1:
        raise UserError("A group has at least one animal, so --null-mean must be above 1.")
    check_writable(out, FILES, "report")
    if any((out / name).resolve() == file.resolve() for name in FILES):
        raise UserError(f"The report would replace {file}. Choose another folder with --out.")
    try:
        found = read_observations(file, allow_zero=KINDS[kind].zeros, **reading)
    except ReadError as error:
        raise UserError(str(error)) from error

    tally, source = condense(found, file.name)
    files = {TALLY: tally.to_csv(index=False, lineterminator="\n").encode("utf-8")}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        (scratch / TALLY).write_bytes(files[TALLY])
        handout = render(fill_template(kind, source, null_mean), scratch, "The report")
        files[RESULTS] = (scratch / RESULTS).read_bytes()
        summary = (scratch / SUMMARY).read_text(encoding="utf-8")
    files["report.html"], files["report.pdf"] = handout.html.encode("utf-8"), handout.pdf
    files["report.ipynb"] = notebook_bytes(for_jupyter(handout.notebook))
    write_files(out, files, "report")
    return f"{summary}\n\nWrote {out / 'report.html'}, with {', '.join(FILES[1:-1])} and {TALLY}."
