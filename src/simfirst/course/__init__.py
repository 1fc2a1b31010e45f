"""The course folder, its settings, an assignment, its cells and its release."""
