"""Runs the checks against a kernel, and scores. No student's code runs on this side."""
