"""Sphinx's sources for a web site that asks no other host for anything."""

import json
import re
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

import nbformat
import vl_convert
from nbformat import NotebookNode

from simfirst.publishing.address import Address
from simfirst.publishing.notebooks import is_set_up

_TEMPLATES = package_files("simfirst.publishing") / "templates"
_SETTINGS = "from simfirst.publishing.sphinx_settings import *"
_CHART = "application/vnd.vegalite.v5+json"


def _chart(specification: Any, name: str) -> str:
    text = json.dumps(specification).replace("<", "\\u003c")
    return (
        f'<div class="chart" id="{name}"></div><script src="../_static/vega.js"></script>'
        f'<script>vegaEmbed("#{name}", {text})</script>'
    )


def _lesson(content: bytes, chapter: str, address: Address | None) -> bytes:
    notebook: NotebookNode = nbformat.reads(content.decode(), as_version=4)
    notebook.cells = [
        c for c in notebook.cells if not is_set_up(c) and c.get("id") != "colab-badge"
    ]
    for position, cell in enumerate(notebook.cells):
        for output in cell.get("outputs", []):
            if specification := output.get("data", {}).get(_CHART):
                output.data = {"text/html": _chart(specification, f"chart-{position}")}
    links = []
    for what, path in [
        ("lesson", f"notebooks/{chapter}.ipynb"),
        ("assignment", f"release/{chapter}/{chapter}.ipynb"),
    ]:
        links.append(f'<a href="../{path}" download>Download the {what}</a>')
        if address and address.is_on_github:
            links.append(f'<a href="{address.in_colab(path)}">Open the {what} in Colab</a>')
    title, _, rest = notebook.cells[0].source.partition("\n")
    notebook.cells[0].source = f'{title}\n\n<p class="links">{"".join(links)}</p>\n{rest}'
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    return str(nbformat.writes(notebook)).encode()


def _front_page(index: bytes, chapters: list[str]) -> bytes:
    cells = nbformat.reads(index.decode(), as_version=4).cells
    text = "\n\n".join(c.source for c in cells if c.id not in ("colab-badge", "your-copies"))
    text = re.sub(r"\]\(\.\./work/([^/]+)/[^)]+-lesson\.ipynb\)", r"](lessons/\1.ipynb)", text)
    text = re.sub(
        r"\[([^\]]+)\]\(\.\./work/([^)]+)\)", r'<a href="release/\2" download>\1</a>', text
    )
    for caption, pages in [
        ("The course", ["students", "syllabus", "data"]),
        ("Lessons", [f"lessons/{chapter}" for chapter in chapters]),
    ]:
        text += (
            f"\n\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n" + "\n".join(pages) + "\n```"
        )
    return text.encode()


def sources(
    root: Path, edition: dict[str, bytes], chapters: list[str], address: Address | None, title: str
) -> dict[str, bytes]:
    found = {
        "conf.py": f"{_SETTINGS}\nproject = html_title = {title!r}\n".encode(),
        "_static/course.css": (_TEMPLATES / "course.css").read_bytes(),
        "index.md": _front_page(edition["notebooks/index.ipynb"], chapters),
        "data.md": edition["data/README.md"],
        **{name: (root / "docs" / name).read_bytes() for name in ("students.md", "syllabus.md")},
    }
    for chapter in chapters:
        lesson = f"notebooks/{chapter}.ipynb"
        found[f"lessons/{chapter}.ipynb"] = _lesson(edition[lesson], chapter, address)
        found[f"_downloads/{lesson}"] = edition[lesson]
    found |= {f"_downloads/{name}": c for name, c in edition.items() if name.startswith("release/")}
    if any(b"_static/vega.js" in content for content in found.values()):
        bundle = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;", vl_version="5.20")
        found["_static/vega.js"] = bundle.encode()
    return found
