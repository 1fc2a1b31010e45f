from claims import after
from simfirst.checks.host import Notebook


@after("draw-seeds")
def five_seeds_need_thousands_of_experiments(estimates):
    def worst(n):
        return max(abs(percentages[n - 1] - 80.7) for percentages in estimates.values())

    assert worst(5000) < 1 < min(worst(50), worst(500))


@after("1cb60934")
def the_verdict_begins_with_the_mistake_and_its_line(practice, count_switches):
    exercise = practice.chapter.exercises["count_switches"]
    verdict = exercise.judge(Notebook({"count_switches": count_switches}), search=600)
    assert verdict.score == 0 and verdict.message.startswith("You count the flips that repeat")
    assert "at line 2" in verdict.message and verdict.message.endswith("return 6; expected 3.")
