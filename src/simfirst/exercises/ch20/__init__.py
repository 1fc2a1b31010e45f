"""Checks for 20-capstone, and the economy that its open analysis practises on."""

from simfirst.checks import Chapter
from simfirst.exercises.ch20.economies import BACKGROUND, draw_economy

__all__ = ["BACKGROUND", "chapter", "check", "draw_economy"]

chapter = Chapter(__name__)
check = chapter.check
