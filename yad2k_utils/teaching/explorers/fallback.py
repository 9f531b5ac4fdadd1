"""Display a widget with a still image, which replaces it wherever there is no kernel."""

from html import escape
from string import Template
from typing import Any

from IPython.display import display

from yad2k_utils.teaching.drawing.images import format_data_url
from yad2k_utils.teaching.drawing.picture import Picture
from yad2k_utils.teaching.drawing.still import Bundle
from yad2k_utils.teaching.explorers.pointer import read_web_files

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def create_widget_bundle(root: Any, picture: Picture, footnote: str) -> Bundle:
    """Return an output with the widget `root`, of class `yc-explorer`, and `picture` as a still."""
    data, metadata = picture.render_still(footnote)
    data[WIDGET_VIEW] = {"version_major": 2, "version_minor": 0, "model_id": root.model_id}
    return data, metadata


def display_bundle(bundle: Bundle) -> None:
    """Display `bundle`, and then its fallback if it has a widget."""
    # Colab's hook on `display` adds the metadata that lets an anywidget load.
    display(bundle[0], metadata=bundle[1], raw=True)
    if WIDGET_VIEW in bundle[0]:
        _display_fallback(bundle)


def _display_fallback(still: Bundle) -> None:
    """Display `fallback.html` with the image in `still`. It must directly follow the widget."""
    (mime_type,) = [name for name in still[0] if name.startswith("image/")]
    image, metadata = still[0][mime_type], still[1][mime_type]
    is_svg = mime_type == "image/svg+xml"
    url = (
        format_data_url(mime_type, image.encode()) if is_svg else f"data:{mime_type};base64,{image}"
    )
    template = Template(read_web_files("fallback.html"))
    html = template.substitute(alt=escape(metadata["alt"]), width=metadata["width"], url=url)
    # Sent as an update, which nbval skips: it would compare the embedded pixels as text.
    display({}, raw=True, display_id=True).update({"text/html": html}, raw=True)
