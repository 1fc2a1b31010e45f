"""Checks for 02-bootstrap."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
