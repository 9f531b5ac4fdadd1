"""Images on the site, whose Python (Pyodide) has no Pillow: NumPy and the browser replace it."""
