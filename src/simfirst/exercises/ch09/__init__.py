"""Checks for 09-natural-experiments."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
