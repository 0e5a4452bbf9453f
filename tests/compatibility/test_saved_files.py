"""Notebooks and output folders that users already have keep working. See saved/README.md."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell

from likelihood_course.cli import main
from likelihood_course.execution import Run, execute
from likelihood_course.notebooks import lesson_paths, read_notebook, tags_of

SAVED = Path(__file__).with_name("saved")
LESSONS = sorted(path.name for path in SAVED.glob("notebooks/*.ipynb"))


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(SAVED, tmp_path / "saved")


def rerun(path, *more_code):
    """Execute a notebook in its own folder, and return its cells."""
    notebook = read_notebook(path)
    notebook.cells += map(new_code_cell, more_code)
    execute([Run(notebook, path.parent, path.name)], "stored")
    return notebook.cells


def printed(cells, tag):
    tagged = [cell for cell in cells if tag in tags_of(cell)]
    return "".join(output.get("text", "") for cell in tagged for output in cell.outputs)


def edit(path):
    path.write_bytes(path.read_bytes() + b"\n")


@pytest.mark.parametrize("name", LESSONS)
def test_a_students_notebook_runs_and_its_right_answers_are_still_right(saved, name):
    cells = rerun(saved / "notebooks" / name)
    checks = sum(cell.source.count("check(") for cell in cells if "answer" in tags_of(cell))
    assert printed(cells, "answer").count("Not attempted") == checks > 0
    assert printed(cells, "solution").count("Right") == checks


def test_a_folder_of_notebooks_is_updated_around_a_students_work(saved, tmp_path):
    folder = saved / "notebooks"
    edit(mine := folder / LESSONS[0])
    work = mine.read_bytes()
    for out in [folder, tmp_path / "fresh"]:
        assert main(["notebooks", str(out), "--solutions"]) == 0
    assert mine.read_bytes() == work
    for name in {path.name for path in lesson_paths()} - {mine.name}:
        assert (folder / name).read_bytes() == (tmp_path / "fresh" / name).read_bytes()


@pytest.mark.parametrize("kind", ["schools", "counts"])
def test_a_reports_notebook_runs_and_finds_the_same_estimates(saved, kind):
    cells = rerun(saved / kind / "report.ipynb", "evidence.results().to_csv('again.csv')")
    (answer,) = (cell for cell in cells if "sections.answer(" in cell.source)
    assert any("text/markdown" in output.get("data", {}) for output in answer.outputs)
    before, after = (pd.read_csv(saved / kind / name) for name in ["results.csv", "again.csv"])
    pd.testing.assert_frame_equal(after[before.columns], before, rtol=1e-3)


def test_a_report_is_replaced_but_not_while_it_has_an_edited_notebook(saved, snapshot, capsys):
    folder, file = saved / "counts", saved / "new.csv"
    file.write_bytes(b"count\n2\n4\n3\n5\n1\n")
    command, before = ["report", "counts", str(file), "--out", str(folder)], snapshot(folder)
    assert main(command) == 1
    assert "report.ipynb" in capsys.readouterr().err
    assert snapshot(folder) == before
    (folder / "report.ipynb").unlink()
    assert main(command) == 0
    assert pd.read_csv(folder / "results.csv")["mean"][0] == pytest.approx(3)


@pytest.fixture
def add_a_handout(saved, save_notebook):
    path = save_notebook(saved / "penguins.ipynb", new_markdown_cell("# Penguins"))
    return ["handouts", str(path), "--out", str(saved / "handouts")]


def test_an_earlier_handout_stays_in_the_index_and_the_book(saved, add_a_handout, pdf_pages):
    folder = saved / "handouts"
    assert main(add_a_handout) == 0
    index = BeautifulSoup((folder / "index.html").read_bytes(), "html.parser")
    assert {"herring.html", "penguins.html"} <= {link["href"] for link in index.select("a[href]")}
    page = BeautifulSoup((folder / "herring.html").read_bytes(), "html.parser")
    assert page.select("figure img")
    for text in [
        page.text,
        *(" ".join(pdf_pages(folder / n)) for n in ["herring.pdf", "course.pdf"]),
    ]:
        assert "Counted 3" in text
        assert "A rising line." in text


def test_an_edited_handout_is_not_replaced(saved, add_a_handout, snapshot, capsys):
    edit(saved / "handouts" / "herring.html")
    before = snapshot(saved)
    assert main(add_a_handout) == 1
    assert "herring.html" in capsys.readouterr().err
    assert snapshot(saved) == before
