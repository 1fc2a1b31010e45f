"""Checks for 04-overfitting."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
