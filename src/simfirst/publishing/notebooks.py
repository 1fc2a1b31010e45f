"""A notebook as the edition has it."""

import copy
import re
from urllib.parse import quote

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from simfirst.publishing.address import COLAB, Address

_SET_UP = """\
# Set-up. On Colab this installs the course; where it is installed already, nothing happens.
import importlib.util

if importlib.util.find_spec("simfirst") is None:
    %pip install --quiet "{requirement}\""""


def is_set_up(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and 'find_spec("simfirst")' in cell.source


def for_colab(notebook: NotebookNode, path: str, address: Address | None) -> NotebookNode:
    """With a badge, and a set-up cell that installs from the address in place of a wheel."""
    notebook = copy.deepcopy(notebook)
    if address:
        for cell in filter(is_set_up, notebook.cells):
            cell.source = _SET_UP.format(requirement=address.requirement)
        badge = f"[![Open in Colab]({COLAB}/assets/colab-badge.svg)]({address.in_colab(path)})"
        notebook.cells.insert(0, new_markdown_cell(badge, id="colab-badge"))
        if notebook.nbformat_minor < 5:  # Its cells have no ids.
            del notebook.cells[0]["id"]
    return notebook


def index_of(index: NotebookNode, chapters: list[str], own: list[str]) -> NotebookNode:
    """Without the rows of other chapters, or a part that has none left. `own` are added."""

    def is_published(line: str) -> bool:
        return all(name in chapters for name in re.findall(r"\]\(\.\./work/([^/]+)/", line))

    index = copy.deepcopy(index)
    for cell in index.cells:
        kept = "\n".join(filter(is_published, cell.source.splitlines()))
        cell.source = "" if "../work/" in cell.source and "../work/" not in kept else kept
    index.cells = [cell for cell in index.cells if cell.source]
    links = [f"- [{path.removesuffix('.ipynb')}](../work/{quote(path)})" for path in own]
    if links:
        text = "\n".join(["## Other assignments", "", *links])
        index.cells.append(new_markdown_cell(text, id="other-assignments"))
    return index
