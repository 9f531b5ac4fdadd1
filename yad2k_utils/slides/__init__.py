"""Standalone HTML decks and handouts, made from the lessons' own cells and stored outputs."""

from yad2k_utils.slides.export import export_decks, export_handouts

__all__ = ["export_decks", "export_handouts"]
