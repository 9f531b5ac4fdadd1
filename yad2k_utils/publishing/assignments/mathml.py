"""A student's LaTeX as MathML, which is far quicker to write than `render_formula`'s outlines."""

import html
import re
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element

from yad2k_utils.errors import InputError

_MAX_LENGTH = 2000
# A macro can expand exponentially.
_MACRO_DEFINITION = re.compile(r"\\(def|newcommand|newenvironment)")
# Commands such as \href, \style and \hspace set other attributes, to values that the student chose.
_LAYOUT_ATTRIBUTES = {"accent", "display", "fence", "form", "mathvariant", "stretchy"}


def render_mathml(latex: str, *, inline: bool) -> str:
    """Return a `<math>` element with escaped text, and no link, style or size.

    Raises:
        InputError: If `latex` is malformed, is too long, or defines a macro.
    """
    if len(latex) > _MAX_LENGTH or _MACRO_DEFINITION.search(latex):
        raise InputError(f"a formula must have at most {_MAX_LENGTH} characters, and no macro")
    try:
        root = convert_to_element(latex, display="inline" if inline else "block")
    except Exception as error:  # The parser's errors share no narrower base class.
        raise InputError(f"cannot typeset ${latex}$ ({type(error).__name__})") from error
    for element in root.iter():
        element.text = html.unescape(element.text or "")
        element.attrib = {
            name: value
            for name, value in element.items()
            if name in _LAYOUT_ATTRIBUTES or (name, value) == ("linethickness", "0")  # \binom
        }
    return ElementTree.tostring(root, encoding="unicode", short_empty_elements=False)
