"""Fixtures for the lessons. ``test_NN_name.py`` tests ``notebooks/NN_name.ipynb``."""

import io
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from unittest import mock

import matplotlib.pyplot as plt
import nbformat
import pytest

from analysis.resources import NOTEBOOKS


@dataclass
class Run:
    """What a lesson's code leaves behind: its variables, and its figures by caption."""

    variables: dict = field(default_factory=dict)
    figures: dict = field(default_factory=dict)

    def axes(self, words):
        """Return the axes of the one figure whose caption holds these words."""
        (figure,) = (figure for caption, figure in self.figures.items() if words in caption)
        return figure.axes

    def keep_figure(self, caption, **_):
        self.figures[caption] = plt.gcf()
        plt.close()


@pytest.fixture(scope="module")
def notebook(request):
    """The stored notebook that the test file is named after."""
    name = request.path.stem.removeprefix("test_")
    return nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)


@pytest.fixture(scope="module")
def run(notebook):
    """The lesson, run once in this process. nbval passes a changed picture; this need not."""
    result = Run()
    plt.switch_backend("agg")
    # Explorers have tests of their own, and need a kernel to display in.
    stand_ins = {"show": result.keep_figure, "explore": mock.Mock(), "explorers": mock.Mock()}
    with (
        mock.patch.multiple("analysis.course", **stand_ins),
        plt.rc_context(),
        redirect_stdout(io.StringIO()),
    ):
        for cell in notebook.cells:
            if cell.cell_type == "code":
                exec(compile(cell.source, f"<cell {cell.id}>", "exec"), result.variables)
    return result
