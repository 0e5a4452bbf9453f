"""Fixtures for tests of notebooks, web pages and PDFs."""

import os
import re
import shutil

import nbformat
import pypdfium2
import pytest
from nbformat.v4 import new_notebook
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def save_notebook():
    """Give a function that saves cells as a notebook and returns its path."""

    def save(path, *cells, **metadata):
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(new_notebook(cells=list(cells), metadata=metadata), path)
        return path

    return save


@pytest.fixture(scope="session")
def pdf_pages():
    """Give a function from a PDF, as a path or bytes, to the text of each page on one line."""

    def read(pdf):
        with pypdfium2.PdfDocument(pdf) as document:
            texts = [page.get_textpage().get_text_range() for page in document]
        # PDFium marks a word that was hyphenated, and Typst glues page numbers to their entries.
        return [" ".join(re.sub("[\ufffe\u2060]", "", text).split()) for text in texts]

    return read


@pytest.fixture(scope="session")
def overflowing_pages():
    """Give a function that lists the pages of a PDF with any ink in their side margins."""

    def find(pdf):
        margin = 72  # points; the text starts 76 in, and punctuation may hang outside it
        with pypdfium2.PdfDocument(pdf) as document:
            pictures = [page.render(grayscale=True).to_numpy().copy() for page in document]
        return [
            number
            for number, picture in enumerate(pictures, start=1)
            if min(picture[:, :margin].min(), picture[:, -margin:].min()) < 200
        ]

    return find


@pytest.fixture
def page():
    """Give a page in Chromium. A laptop may lack the browser; continuous integration may not."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("No chromium on PATH")
    flags = ["--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page(viewport={"width": 1100, "height": 2200})
        page.set_default_timeout(120_000)
        yield page
        browser.close()


@pytest.fixture(scope="session")
def snapshot():
    """Give a function from a folder to everything in it, for comparing before and after."""
    return lambda folder: {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }
