"""Checks for 00-start."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
