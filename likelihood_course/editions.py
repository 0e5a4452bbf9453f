"""The student's and the instructor's notebooks, from one source."""

import copy
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_raw_cell

from likelihood_course.errors import UserError
from likelihood_course.notebooks import lesson_paths, notebook_bytes, read_notebook, tags_of
from likelihood_course.writing import foreign_files, write_files

_OWNER = "notebooks"


def edition(notebook: NotebookNode, *, solutions: bool) -> NotebookNode:
    """Return a copy of a notebook, with or without its solutions.

    An empty cell holds each solution's place, so that messages count cells as the source does.
    """
    notebook = copy.deepcopy(notebook)
    if not solutions:
        notebook.cells = [new_raw_cell() if _is_solution(c) else c for c in notebook.cells]
    return notebook


def write_notebooks(folder: Path, *, solutions: bool = False) -> tuple[list[str], list[str]]:
    """Write the lessons in `folder`, around any that have been changed there.

    Returns
    -------
    written, kept : list of str
        The names of the lessons now up to date, and of the changed files that were left alone.
    """
    files = {path.name: _copy_of(read_notebook(path), solutions) for path in lesson_paths()}
    if not solutions:
        _refuse_to_leave_solutions(folder)
    kept = write_files(folder, files, _OWNER, keep_foreign=True)
    return [name for name in files if name not in kept], kept


def _is_solution(cell: NotebookNode) -> bool:
    return "solution" in tags_of(cell)


def _copy_of(source: NotebookNode, solutions: bool) -> bytes:
    notebook = edition(source, solutions=solutions)
    notebook.cells = [cell for cell in notebook.cells if cell.source or cell.cell_type != "raw"]
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for count, cell in enumerate(code, start=1):
        for numbered in [cell, *cell.outputs]:
            if numbered.get("execution_count"):
                numbered.execution_count = count
    return notebook_bytes(notebook)


def _refuse_to_leave_solutions(folder: Path) -> None:
    """Stop if a copy of a lesson that is not ours to replace would still give the answers away."""
    lessons = lesson_paths()
    # Jupyter makes a checkpoint of every notebook that is opened.
    names = [path.name for path in lessons]
    names += [f".ipynb_checkpoints/{path.stem}-checkpoint.ipynb" for path in lessons]
    revealing = [
        name for name in foreign_files(folder, names, _OWNER) if _has_solutions(folder / name)
    ]
    if revealing:
        raise UserError(
            f"Nothing was written, because these files in {folder} hold solutions and have been "
            f"edited or were not written by this command: {', '.join(revealing)}. "
            "Move them away, or choose another folder."
        )


def _has_solutions(path: Path) -> bool:
    try:
        return any(map(_is_solution, read_notebook(path).cells))
    except UserError:  # A student's damaged notebook is still theirs to keep.
        return False
