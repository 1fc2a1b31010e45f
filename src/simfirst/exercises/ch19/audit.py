"""COMPAS by sex."""

from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import Answer, Steps, figure
from simfirst.exercises.ch19 import chapter


@chapter.exercise(points=2)
def check_audit_by_sex(answer: Answer, rng: Generator) -> Steps:
    counts = datasets.load("compas_counts")
    # The two largest races stay whole, so both sexes keep every score and both outcomes.
    kept = counts["race"].isin(["African-American", "Caucasian"]) | (rng.random(len(counts)) < 0.5)
    drawn = counts[kept].reset_index(drop=True)
    drawn["count"] = 1 + rng.binomial(drawn["count"], rng.random(len(drawn)))
    hint = "Return the gap in the false positive rate, then the calibration gap."
    yield figure(lambda rows: answer.array(rows, shape=(2,), hint=hint), counts, drawn)
