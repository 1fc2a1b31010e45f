"""The workflows that join the parts: a batch, nbgrader's steps, an export, the demo."""
