"""Checks for 12-keras."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
