"""Graded assignments on nbgrader. docs/assignments.md describes them."""
