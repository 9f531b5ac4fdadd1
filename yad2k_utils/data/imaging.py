"""`Image`: Pillow's module or, in a browser, the subset of it in `browser/image.py`."""

import sys

if sys.platform == "emscripten":
    from yad2k_utils.data.browser import image as Image
else:
    from PIL import Image

__all__ = ["Image"]
