"""Checks for 19-fairness."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
