"""Kernels are this Python's, ignore the user's settings, and store the same outputs each time."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from likelihood_course.cli import main
from likelihood_course.errors import UserError
from likelihood_course.execution import Run, execute

ROOT = Path(__file__).parents[2]
PROBE = """\
import os, sys, matplotlib
print(sys.prefix, os.environ["LIKELIHOOD_OUTPUT"], "intruder" in dir())
print(matplotlib.rcParams["lines.linewidth"])"""
UNDISTURBED = f"{sys.prefix} stored False\n1.5\n"


@pytest.fixture
def users_settings(tmp_path, monkeypatch):
    """Give the user a broken default kernel, start-up files and a Matplotlib style."""
    kernel = {"argv": ["no-such-python"], "display_name": "Other", "language": "python"}
    files = {
        "jupyter/kernels/python3/kernel.json": json.dumps(kernel),
        "ipython/profile_default/startup/start.py": "intruder = 1",
        "start.py": "intruder = 1",
        "style/matplotlibrc": "lines.linewidth: 9",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("PYTHONSTARTUP", str(tmp_path / "start.py"))
    monkeypatch.setenv("MATPLOTLIBRC", str(tmp_path / "style"))


def run_nbval(folder, *arguments):
    """Run pytest in `folder` with the project's settings, and return what it printed."""
    for name in ["conftest.py", "pyproject.toml"]:
        shutil.copy(ROOT / name, folder)
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-rA", "--color=no", *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder), "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    ).stdout


def test_refresh_is_reproducible_whatever_the_users_settings(
    tmp_path, users_settings, save_notebook
):
    cells = [PROBE, "print(1, flush=True)\nprint(2)", "{'a', 'b', 'c'}.pop()"]
    path = save_notebook(tmp_path / "lesson é.ipynb", *map(new_code_cell, cells))
    assert main(["refresh", str(path)]) == 0
    first = path.read_bytes()
    probe, pieces, _ = nbformat.read(path, as_version=4).cells
    assert probe.outputs[0].text == UNDISTURBED
    assert [output.text for output in pieces.outputs] == ["1\n2\n"]
    assert main(["refresh", str(path)]) == 0
    assert path.read_bytes() == first


def test_refresh_keeps_an_edit_saved_while_it_ran(tmp_path, save_notebook, capsys):
    edit = "import pathlib; pathlib.Path('a.ipynb').write_bytes(b'edited')"
    path = save_notebook(tmp_path / "a.ipynb", new_code_cell(edit))
    assert main(["refresh", str(path)]) == 1
    assert "saved while it ran" in capsys.readouterr().err
    assert path.read_bytes() == b"edited"


def test_a_failure_stops_the_other_notebooks(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    endless = "import time\nopen('started', 'w').close()\ntime.sleep(100)\nopen('ended', 'w')"
    failing = "import os, time\nwhile not os.path.exists('started'): time.sleep(0.05)\n1 / 0"
    runs = [
        Run(new_notebook(cells=[new_markdown_cell("Text"), new_code_cell(code)]), tmp_path, name)
        for name, code in [("endless", endless), ("failing", failing)]
    ]
    with pytest.raises(UserError, match=r"failing, cell 2 .* ZeroDivisionError"):
        execute(runs, "stored")
    assert not (tmp_path / "ended").exists()


def test_a_kernel_that_dies_is_explained(tmp_path):
    run = Run(new_notebook(cells=[new_code_cell("import os; os._exit(1)")]), tmp_path, "crash")
    with pytest.raises(UserError, match=r"crash, cell 1 .* stopped Python"):
        execute([run], "stored")


def test_nbval_is_strict_whatever_the_users_settings(tmp_path, users_settings, save_notebook):
    def stored(source, name, text):
        outputs = [new_output("stream", name=name, text=text)]
        return new_code_cell(source, execution_count=1, outputs=outputs)

    save_notebook(
        tmp_path / "lesson.ipynb",
        stored(PROBE, "stdout", UNDISTURBED),
        new_code_cell("print('never executed')"),
        stored("print('warning', file=sys.stderr)", "stderr", "warning\n"),
        stored("# NBVAL_IGNORE_OUTPUT\nprint(1)", "stdout", "2\n"),
        stored("print(1)", "stdout", "2\n"),
    )
    printed = run_nbval(tmp_path, "lesson.ipynb")
    assert "PASSED lesson.ipynb::Cell 0" in printed
    assert "4 failed, 1 passed" in printed


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("data/school_sizes.csv", "\n5\n", "\n6\n"),
        ("analysis/models/school_size.py", "log_poisson(size - 1, lam)", "log_poisson(size, lam)"),
    ],
    ids=["one school size", "a likelihood"],
)
def test_nbval_notices_a_change(tmp_path, file, old, new):
    for folder in ["analysis", "data", "notebooks"]:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    text = (tmp_path / file).read_text(encoding="utf-8")
    assert old in text
    (tmp_path / file).write_text(text.replace(old, new, 1), encoding="utf-8")
    printed = run_nbval(tmp_path, "--exitfirst", "notebooks/05_school_size.ipynb")
    assert "PASSED notebooks/05_school_size.ipynb::Cell 0" in printed
    assert "Cell outputs differ" in printed
