"""Share the tests among cores, make nbval strict, and run its kernels as `refresh` does."""

import os
import tempfile
from pathlib import Path

import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

from likelihood_course.execution import ONE_THREAD, kernel_environment

# The longest files. Started last, they would leave the other cores idle.
SLOW = ("tests/compatibility/", "tests/likelihood_course/handouts/test_course.py")


def pytest_xdist_setupnodes():
    """Give each worker one thread. They start after this, so NumPy sees it when it loads."""
    os.environ.update(ONE_THREAD)


def pytest_collection_modifyitems(items):
    """Start the slow files first. The sort is stable, so a notebook's cells stay in order."""
    items.sort(key=lambda item: not item.nodeid.startswith(SLOW))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """Start each notebook's kernel in stored mode, leaving other tests' environment alone."""
    if not isinstance(item.parent, IPyNbFile) or item.parent.kernel is not None:
        return (yield)
    # On a new machine this builds the font cache, which a kernel would announce on stderr.
    import matplotlib.font_manager  # noqa: F401

    scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    item.config.add_cleanup(scratch.cleanup)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in kernel_environment("stored", Path(scratch.name)).items():
            patch.setenv(name, value)
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Fail the cells that nbval would pass without comparing anything worth keeping."""
    result = yield
    if isinstance(item, IPyNbCell):
        if item.cell.execution_count is None:
            item.raise_cell_error("Never executed: run `likelihood refresh`")
        if not item.options["check"]:
            item.raise_cell_error("Its output is exempt from comparison")
        if any(o.output_type == "error" or o.get("name") == "stderr" for o in item.cell.outputs):
            item.raise_cell_error("Its stored output holds an error or a warning")
    return result
