"""The student's workspace, and their own run of the checks. None of it needs nbgrader."""
