"""Checks for 03-least-squares."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
