"""`analysis` is what a notebook imports. It needs nothing that runs or publishes notebooks."""

import ast
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PUBLISHING = {
    "likelihood_course",
    "pypandoc",
    "typst",
    "nbformat",
    "nbclient",
    "nbconvert",
    "jupyter_client",
    "jupyter_server",
    "jupyterlab",
}
# A None in sys.modules makes an import fail, as if the package were not installed.
WITHOUT_PUBLISHING = f"""
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys({sorted(PUBLISHING)}))

import analysis
for module in pkgutil.walk_packages(analysis.__path__, "analysis."):
    importlib.import_module(module.name)

from analysis import datasets, fit, models, plots
from analysis.course import check, show
sizes = datasets.school_sizes()
plots.histogram(sizes, [fit(models.shifted_poisson, sizes)])
show("School sizes.", alt="A histogram.")
check("1.2", ...)
"""


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_no_import_leads_to_publishing_even_inside_a_function():
    patterns = ["analysis/**/*.py", "analysis/**/*.pyi", "notebooks/*.py"]
    imports = {
        (path, package)
        for pattern in patterns
        for path in ROOT.glob(pattern)
        for package in imported_packages(path)
    }
    assert (ROOT / "analysis" / "datasets.py", "pandas") in imports
    assert {(path, package) for path, package in imports if package in PUBLISHING} == set()


def test_analysis_works_without_the_publishing_packages(tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_PUBLISHING], cwd=tmp_path)
    assert b"<Figure: A histogram.>" in printed
    assert b"Not attempted yet." in printed
