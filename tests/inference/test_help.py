"""What a student sees in Jupyter: Shift-Tab, Tab, tracebacks and progress."""

import sys
import traceback
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from IPython.core.completer import provisionalcompleter
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

import analysis
from analysis import fit, models
from analysis.inference import progress

SETUP = '''
import numpy as np
from scipy.stats import poisson
from analysis import fit, model, models, plots, positive, read_counts, study
from analysis.resources import DATA

@model(lam=positive(), simulate=lambda rng, n, lam: rng.poisson(lam, n))
def herring(fish, lam):
    """Fish in an hour."""
    return poisson.logpmf(fish, lam)

@model(lam=positive())
def faulty(fish, lam):
    return poisson.logpmf(fish, lamda)

fish = [3, 5, 2, 4, 6, 3, 1, 4, 5, 2]
m = fit(herring, fish)
profile, resampled, verdict = m.profile("lam"), m.bootstrap(50), m.goodness_of_fit()
clumped = fit(models.negative_binomial, [0, 0, 1, 5, 9, 2, 0, 14])
surface = clumped.surface("mu", "k", [2, 4], [0.5, 1])
repeated = study(herring, {"lam": 3}, n=10, replicates=20)
'''
PACKAGE = Path(analysis.__file__).parent


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    main, config = sys.modules["__main__"], Config({"HistoryManager": {"enabled": False}})
    plt.switch_backend("agg")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(tmp_path_factory.mktemp("ipython")))
        patch.delenv("LIKELIHOOD_TRACEBACK", raising=False)
        shell = InteractiveShell.instance(config=config)
        shell.run_cell(SETUP).raise_error()
        yield shell
    InteractiveShell.clear_instance()
    sys.modules["__main__"] = main
    plt.close("all")


def failure(shell, code):
    """Run a cell, and give the traceback that it shows."""
    with capture_output() as shown:
        assert not shell.run_cell(code).success
    return shown.stdout


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("herring", "(fish, lam)", "Fish in an hour."),
        ("models.negative_binomial", "(count, mu, k)", "Clumped counts"),
    ],
)
def test_shift_tab_describes_this_model(shell, name, arguments, words):
    text = shell.object_inspect_text(name)
    assert name + arguments in text
    assert words in text
    assert "*args" not in text


@pytest.mark.parametrize(
    ("result", "options"),
    [
        ("profile", ["ax", "level", "wald", "label", "log"]),
        ("surface", ["ax", "level"]),
        ("resampled", ["name", "ax", "level"]),
        ("verdict", ["ax", "xlabel"]),
        ("repeated", ["parameter", "ax"]),
    ],
)
def test_shift_tab_lists_a_plots_options(shell, result, options):
    found = shell.object_inspect(f"{result}.plot")
    for option in options:
        assert f"{option}:" in found["definition"]
        assert option in found["docstring"]


@pytest.mark.parametrize("typed", ['clumped.estimate["', 'clumped.se["'])
def test_tab_completes_the_parameters(shell, typed):
    with provisionalcompleter():
        found = shell.Completer.completions(typed, len(typed))
        assert {each.text for each in found if each.type == "dict key"} == {"mu", "k"}


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ('m.estimate["lamda"]', "Choose from lam"),
        ('fit(models.poisson_rate, {"cont": fish, "effort": fish})', "has cont and effort"),
        ("fit(herring, [1, np.nan])", "For a missed visit"),
        ("fit(herring, fish, strat={})", "strat"),
        ("herring(fish, lamda=2)", "lamda"),
        ("model(lam=positive)", "with the brackets"),
        ("model(lamda=positive())(lambda fish, lam: 0)", "Make the names agree"),
        ("m.derive(lambda lamda: lamda)", "It may name lam"),
        ('m.interval("lamda")', "estimated lam"),
        ('m.profile("lamda")', "estimated lam"),
        ('m.profile("lam", 5)', "a list of values"),
        ("m.test(lamda=3)", "estimated lam"),
        ('resampled.interval("lamda")', "estimated lam"),
        ('resampled.plot("lamda")', "estimated lam"),
        ('repeated.plot("lamda")', "lamda"),
        ('profile.plot(colour="red")', "colour"),
        ('profile.plot("lam")', "ax must be"),
        ("surface.plot(level=95)", "such as 0.95"),
        ("plots.histogram(fish, m)", "in a list"),
        ("plots.histogram(fish, [herring])", "fit(model, data)"),
        ("plots.histogram(m)", "The data come first"),
        ("plots.profile(m)", "fit.profile(name)"),
        ("plots.surface(m)", "fit.surface("),
        ("plots.bootstrap(m)", "fit.bootstrap()"),
        ("plots.study(m)", "study()"),
        ("plots.goodness_of_fit(m)", "fit.goodness_of_fit()"),
        ('plots.intervals({"a": (1, 2)})', "(estimate, lower, upper)"),
        ("plots.detection_curves(0.2)", "in a list"),
        ('read_counts(DATA / "albatross_bycatch.csv", "brids")', '"birds" and "hauls"'),
        ('read_counts(DATA / "school_sizes.csv", where="a=b")', "as a dict"),
    ],
)
def test_a_slip_shows_only_the_students_line(shell, slip, words):
    lines = failure(shell, slip).strip().splitlines()
    assert len(lines) <= 7
    assert words in lines[-1]


@pytest.mark.parametrize(
    ("slip", "line"),
    [("fit(faulty, fish)", "logpmf"), ("m.derive(lambda lam: lamda + 1)", "<lambda>")],
)
def test_a_bug_in_the_students_function_shows_that_function(shell, slip, line):
    text = failure(shell, slip)
    assert line in text
    assert "name 'lamda' is not defined" in text
    assert "errors.py" not in text
    assert len(text.splitlines()) < 20


def test_a_developer_can_keep_every_frame(monkeypatch):
    monkeypatch.setenv("LIKELIHOOD_TRACEBACK", "1")
    with pytest.raises(ValueError, match="missing") as caught:
        fit(models.poisson, [1, None])
    assert Path(traceback.extract_tb(caught.tb)[-1].filename).is_relative_to(PACKAGE)


def test_a_warning_from_the_reader_points_at_the_students_line(tmp_path):
    (path := tmp_path / "fish.csv").write_text("fish\n3\nNA\n5\n")
    with pytest.warns(UserWarning, match="row 3") as caught:
        analysis.read_counts(path)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("code", "label"), [("fit(herring, fish)", "Searching"), ("m.bootstrap(50)", "Simulating")]
)
def test_a_long_wait_shows_progress_and_then_removes_it(shell, monkeypatch, code, label):
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.delenv("LIKELIHOOD_OUTPUT", raising=False)
    monkeypatch.setattr(shell, "kernel", None, raising=False)
    with capture_output() as shown:
        shell.run_cell(f"result = {code}").raise_error()
    assert any(label in output.data.get("text/plain", "") for output in shown.outputs)
    assert not shown.outputs[-1].data
    assert not shown.stdout + shown.stderr
