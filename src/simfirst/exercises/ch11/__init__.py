"""Checks for 11-networks-from-scratch, and the spiral that its last exercise learns."""

from simfirst.checks import Chapter
from simfirst.exercises.ch11.worlds import spiral

__all__ = ["chapter", "check", "spiral"]

chapter = Chapter(__name__)
check = chapter.check
