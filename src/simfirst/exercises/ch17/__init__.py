"""Checks for 17-representations."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
