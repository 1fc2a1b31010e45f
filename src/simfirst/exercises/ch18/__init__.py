"""Checks for 18-beating-the-market."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
