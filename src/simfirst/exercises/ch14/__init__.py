"""Checks for 14-trees."""

from simfirst.checks import Chapter

chapter = Chapter(__name__)
check = chapter.check
