"""Checks for 08-late."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
