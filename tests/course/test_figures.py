from base64 import b64decode
from io import BytesIO

import matplotlib.pyplot as plt
import pytest
from PIL import Image

from analysis.course import figures, show


@pytest.fixture
def outputs(monkeypatch):
    """Draw a figure in the given mode, and return the (data, metadata) that it displays."""

    def run(mode):
        shown = []
        monkeypatch.setenv("LIKELIHOOD_OUTPUT", mode)
        monkeypatch.setattr(
            figures, "display", lambda d, metadata, raw: shown.append((d, metadata))
        )
        plt.switch_backend("agg")
        plt.subplots(figsize=(6.4, 3.4))[1].plot([1, 3, 2])
        show("Sizes <b>5</b> & up.", alt="A <peak>.")
        return shown

    return run


def test_stored_figure_is_a_small_reproducible_png_above_its_words(outputs):
    (image, _), (words, metadata) = shown = outputs("stored")
    png = b64decode(image["image/png"])
    assert len(png) < 20_000
    assert Image.open(BytesIO(png)).convert("RGB").getpixel((0, 0)) == (255, 255, 255)
    assert "Sizes &lt;b&gt;5&lt;/b&gt; &amp; up." in words["text/html"]
    assert "A &lt;peak&gt;." in words["text/html"]
    assert metadata == {"likelihood": {"skip": True}}
    assert outputs("stored") == shown
    assert not plt.get_fignums()


def test_handout_figure_is_one_reproducible_svg(outputs):
    [(data, metadata)] = shown = outputs("handout")
    assert set(data) == {"image/svg+xml", "text/plain"}
    assert metadata == {"likelihood": {"caption": "Sizes <b>5</b> & up.", "alt": "A <peak>."}}
    assert outputs("handout") == shown


def test_showing_nothing_is_an_error():
    plt.close("all")
    with pytest.raises(ValueError, match="no figure"):
        show("Nothing.", alt="Nothing.")
