"""Live detection on the reader's camera, which the browser opens wherever the kernel runs."""
