"""Plugs the course's grading steps into nbgrader. `docs/grading.md` describes them."""

from simfirst.grading.steps import configure

c = get_config()  # noqa: F821
configure(c)

# c.Grading.cell_seconds = 30          # Processor time for one cell.
# c.Grading.workers = 0                # Notebooks run at once; 0 is as many as fit.
# c.Grading.trust_submissions = False  # True runs students' code with all your rights.
