"""Prepare a lesson's answers for paper, where nothing opens on a click: show or remove them."""

import ast
import re

from bs4 import BeautifulSoup
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

_CLICK_INSTRUCTION = re.compile(r"\s*Click an answer[^.<]*\.")
_CHECK_CALL = re.compile(r"^lesson\.\w+\.check\((\w+)\)", re.MULTILINE)


def expand_details(html: str, *, with_answers: bool) -> str:
    """Replace each `<details>` element of `html` with its visible content.

    Without answers, only hints and the text of quiz options remain. Any other collapsed content
    counts as an answer, and is deleted.
    """
    document = BeautifulSoup(_CLICK_INSTRUCTION.sub("", html), "html.parser")
    for details in reversed(document.find_all("details")):
        summary = details.find("summary") or document.new_tag("summary")
        is_option = details.find_parent(class_="yc-question") is not None
        if not (with_answers or summary.get_text() == "Hint"):
            if not is_option:
                details.decompose()
                continue
            details.clear()
            details.append(summary)
        details.name, details.attrs = "div", {"class": "option" if is_option else "expanded"}
        summary.name, summary.attrs = "div", {"class": "summary"}
    return str(document)


def remove_solution_code(cell: NotebookNode) -> NotebookNode:
    """Return `cell` without code that solves an exercise.

    That is a listing of the package's source, which lessons show after the exercise that it
    solves, and an exercise cell that was filled in before the notebook was saved.
    """
    if cell.cell_type != "code":
        return cell
    if re.search(r"^show_source\(", cell.source, re.MULTILINE):
        return NotebookNode(new_markdown_cell("*The listing is in the version with answers.*"))
    if not (check := _CHECK_CALL.search(cell.source)):
        return cell
    try:
        statements = ast.parse(cell.source).body
    except SyntaxError:
        statements = []
    source = f"def {check[1]}(...):"
    for function in statements:
        if isinstance(function, ast.FunctionDef) and function.name == check[1]:
            if any(map(_is_blank, ast.walk(function))):
                return cell
            function.body = function.body[: ast.get_docstring(function) is not None]
            source = ast.unparse(function)
    return NotebookNode({**cell, "source": f"{source}\n    ...\n\n\n{check[0]}"})


def _is_blank(node: ast.AST) -> bool:
    """Whether `node` is a statement of a stub, such as `width = ...` or `return ...`."""
    value = getattr(node, "value", None)
    return isinstance(node, ast.stmt) and isinstance(value, ast.Constant) and value.value is ...
