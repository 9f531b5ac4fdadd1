"""The code that runs in a student's kernel. It has no solution, and generates no case."""

from yad2k_utils.teaching.assignments.visible_checks import load_checks

__all__ = ["load_checks"]
