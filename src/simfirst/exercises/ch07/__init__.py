"""Checks for 07-instruments."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
