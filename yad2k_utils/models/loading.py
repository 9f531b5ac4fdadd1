"""Models and their networks: from files natively, and from the site in a browser."""

import sys

if sys.platform == "emscripten":
    from yad2k_utils.models.browser.registry import (
        find_local_models,
        get_camera_model,
        load_model,
        load_network,
    )
else:
    from yad2k_utils.models.registry import find_local_models, get_camera_model, load_model
    from yad2k_utils.models.runtime import load_network

__all__ = ["find_local_models", "get_camera_model", "load_model", "load_network"]
