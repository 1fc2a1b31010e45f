"""Checks for 13-pytorch."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
