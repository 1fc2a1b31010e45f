"""Checks for 10-tensors."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
