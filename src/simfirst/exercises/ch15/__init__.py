"""Checks for 15-forecasting."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
