"""Checks for 05-ridge-lasso."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
