"""The engine's modules import one way, and its results keep their insides to themselves."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import analysis
from analysis import datasets, fit, models

ROOT = Path(analysis.__file__).parents[1]


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_there_is_no_import_cycle_even_for_types():
    paths = (ROOT / "analysis" / "inference").rglob("*.py")
    graph = {
        ".".join(p.relative_to(ROOT).with_suffix("").parts): set(imported_by(p)) for p in paths
    }
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("analysis.inference.optimiser.newton") < order.index(
        "analysis.inference.fitting"
    )


def test_a_fit_shows_only_documented_names():
    manual = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    names = [name for name in dir(fit(models.poisson, [3])) if not name.startswith("_")]
    assert [name for name in names if f"`{name}" not in manual] == []


def test_arrays_in_results_cannot_be_changed():
    result = fit(models.size_biased_poisson, datasets.school_sizes())
    profile, surface = result.profile("lam", [3, 4]), result.surface("lam", "beta", [3, 4], [1, 2])
    band = result.derive(lambda lam: lam * np.array([1, 2]))
    arrays = [profile.values, profile.loglik, profile.deviance, surface.x, surface.loglik]
    for array in [*arrays, band.estimate, *band.interval(), result.goodness_of_fit().simulated]:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_a_saved_fit_opens_in_another_session(tmp_path):
    save = """
import multiprocessing, pickle
from scipy.special import expit
from analysis import fit, model, real
import numpy as np

@model(a=real())
def coin(y, a):
    return np.log(expit(a * (2 * y - 1)))

pickle.dump(fit(coin, [1, 1, 1, 0]), open("fit.pickle", "wb"))
"""
    load = "import pickle; print(pickle.load(open('fit.pickle', 'rb')).test(a=0).statistic)"
    subprocess.run([sys.executable, "-c", save], cwd=tmp_path, check=True)
    printed = subprocess.check_output([sys.executable, "-c", load], cwd=tmp_path)
    assert float(printed) == pytest.approx(2 * (3 * np.log(1.5) + np.log(0.5)))
