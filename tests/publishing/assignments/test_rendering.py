"""A student's answer and saved outputs, as the marker sees them."""

import pytest
from bs4 import BeautifulSoup
from nbformat import v4

from yad2k_utils.publishing.assignments.rendering import _TEMPLATES


def render_cell(cell):
    return BeautifulSoup(_TEMPLATES.get_template("cells.html").module.work(cell), "html.parser")


def test_formula_is_typeset():
    page = render_cell(v4.new_markdown_cell(r"So $\frac{s}{2l - s} < \sigma$."))
    assert [part.text for part in page.select("math mfrac > *")] == ["s", "2l−s"]
    assert page.math.text.endswith("<σ")


@pytest.mark.parametrize(
    "latex",
    [
        r"\text{<b>x</b>}",
        r"\text{&lt;b&gt;x}",
        r"\href{other.html}{x}",
        r"\style{position:fixed}{x}",
        r"\color{white}x \hspace{999em}",
    ],
)
def test_formula_adds_no_markup(latex):
    math = render_cell(v4.new_markdown_cell(f"${latex}$")).math
    assert "x" in math.text
    assert not math.select("b, [href], [style], [mathcolor], [width]")


@pytest.mark.parametrize("latex", [r"\left( x", r"\def\a{xx}\a", "x+" * 1001], ids=len)
def test_unsupported_formula_is_shown_as_source(latex):
    assert render_cell(v4.new_markdown_cell(f"${latex}$")).code.text == f"${latex}$"


def test_progress_bars_do_not_displace_the_results():
    texts = [*(f"\rFeatures: {count}/2000" for count in range(2001)), "\r\nAP50 50.5\r\n"]
    chunks = ("".join(texts[:1000]), "".join(texts[1000:]))
    outputs = [v4.new_output("stream", text=text) for text in chunks]
    page = render_cell(v4.new_code_cell("!yolo-course train my_set", outputs=outputs))
    assert [output.text for output in page.select(".output")] == ["Features: 2000/2000\nAP50 50.5"]
