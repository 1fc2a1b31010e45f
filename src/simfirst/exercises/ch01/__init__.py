"""Checks for 01-sampling-distributions."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
