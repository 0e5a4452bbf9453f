"""Sliders that choose among drawn frames: as a Jupyter widget, and as HTML that needs no kernel.

Frames are data URIs, ordered so that the last slider changes fastest.
"""

import json
from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np


class Slider(NamedTuple):
    """A slider's label, the text at each of its stops, and the stop where it starts."""

    label: str
    readouts: list[str]
    start: int


_SCRIPT = """
const box = document.currentScript.parentElement;
const inputs = [...box.querySelectorAll("input")];
box.addEventListener("input", () => {
  let frame = 0;
  inputs.forEach((input, i) => {
    const text = readouts[i][input.value];
    frame = frame * readouts[i].length + input.valueAsNumber;
    input.nextElementSibling.textContent = text;
    input.setAttribute("aria-valuetext", text);
  });
  box.querySelector("img").src = frames[frame];
});
"""


def as_html(sliders: list[Slider], frames: list[str], alt: str, width: int) -> dict[str, Any]:
    """Return a self-contained HTML fragment, keyed by its MIME type."""
    rows = "".join(
        '<label style="display: flex; gap: 0.8em; align-items: center; margin: 0.3em 0">'
        f'<span style="width: 35%; text-align: right">{escape(label)}</span>'
        f'<input type="range" min="0" max="{len(readouts) - 1}" value="{start}" autocomplete="off"'
        f' aria-label="{escape(label)}" aria-valuetext="{escape(readouts[start])}"'
        ' style="flex: 1; min-width: 0; height: 2em; accent-color: #0b5d9b">'
        f'<output style="width: 15%; text-align: left">{escape(readouts[start])}</output></label>'
        for label, readouts, start in sliders
    )
    image = _image(sliders, [slider.start for slider in sliders], frames, alt, width)
    # Escaping < stops any text from closing the script.
    data = json.dumps([frames, [slider.readouts for slider in sliders]]).replace("<", r"\u003c")
    script = f"<script>{{const [frames, readouts] = {data};{_SCRIPT}}}</script>"
    box = f'<div class="sliders" style="max-width: {width}px; margin: auto">'
    return {"text/html": f"{box}{image}{rows}{script}</div>"}


def as_widget(sliders: list[Slider], frames: list[str], alt: str, width: int) -> dict[str, Any]:
    """Return a view of a Jupyter widget, keyed by its MIME type."""
    import ipywidgets  # Slow to load, and handouts never need it.

    controls = [
        ipywidgets.SelectionSlider(
            options=[(text, stop) for stop, text in enumerate(readouts)],
            value=start,
            description=label,
            style={"description_width": "35%"},
            layout={"width": "95%"},
        )
        for label, readouts, start in sliders
    ]
    picture = ipywidgets.HTML()
    picture.add_class("mathjax_ignore")

    def update(_change: object = None) -> None:
        picture.value = _image(sliders, [control.value for control in controls], frames, alt, width)

    update()
    for control in controls:
        control.observe(update, "value")
    box = ipywidgets.VBox([picture, *controls], layout={"max_width": f"{width + 4}px"})
    view = {"version_major": 2, "version_minor": 0, "model_id": box.model_id}
    return {"application/vnd.jupyter.widget-view+json": view}


def _image(
    sliders: list[Slider], stops: Sequence[int], frames: list[str], alt: str, width: int
) -> str:
    frame = frames[np.ravel_multi_index(stops, [len(slider.readouts) for slider in sliders])]
    return f'<img src="{frame}" alt="{escape(alt)}" width="{width}" style="max-width: 100%">'
