"""Checks for 16-interpretation."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
