"""LaTeX as outlines, so that a deck needs no script, font or network to show a formula."""

import re
from functools import cache
from html import escape
from xml.etree import ElementTree

from ziamath.zmath import Latex

from yad2k_utils.errors import InputError
from yad2k_utils.teaching.drawing.images import format_data_url

_TEXT_COLOR = "#17212f"
_EM = 24  # drawing units to the em of the surrounding text
_SIZE = 26  # the formula font's letters are smaller than the text's at the same size
# The typesetter would space the minus of "(-3)" as a subtraction.
_SIGN = re.compile(r"([(\[]\s*)-")


@cache
def render_formula(latex: str, *, inline: bool) -> str:
    """An image of the formula that scales with the text and sits on its baseline."""
    normalized = _SIGN.sub(r"\1\\text{−}", latex.strip())
    try:
        svg = Latex(normalized, size=_SIZE, inline=inline, color=_TEXT_COLOR).svgxml()
    except Exception as error:  # The parser's errors share no narrower base class.
        raise InputError(f"cannot typeset ${latex}$ ({type(error).__name__})") from error
    _, top, width, height = (float(number) / _EM for number in svg.attrib["viewBox"].split())
    url = format_data_url("image/svg+xml", ElementTree.tostring(svg))
    return (
        f'<img class="formula {"inline" if inline else "block"}" alt="{escape(latex.strip())}" '
        f'style="--width:{width:.3f}em;vertical-align:{-(top + height):.3f}em" '
        f'src="{url}">'
    )
