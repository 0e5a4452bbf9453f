import matplotlib.pyplot as plt
import pytest

from analysis import plots


@pytest.fixture(autouse=True)
def every_figure_renders():
    with plt.rc_context():
        plt.switch_backend("agg")
        plots.use_style()
        yield
        try:
            for number in plt.get_fignums():
                plt.figure(number).canvas.draw()
        finally:
            plt.close("all")
