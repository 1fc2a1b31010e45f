"""People, attempts, marks and lateness, in and beside nbgrader's gradebook."""
