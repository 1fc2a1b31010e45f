"""Checks for 06-dags."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
