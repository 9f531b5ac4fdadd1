"""The course as a static JupyterLite site. `build.build_site` is the entry point."""
