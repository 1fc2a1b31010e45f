"""The class report counts mistakes by their names, whatever figures their messages hold."""

from simfirst.checks import Cause, Verdict
from simfirst.gradebook.people import Person
from simfirst.gradebook.records import Record
from simfirst.gradebook.standing import Standing
from simfirst.reports.class_report import misconceptions


def test_mistakes_are_counted_by_name_and_the_rest_by_their_kind():
    failures = [
        *({"message": f"Wording {n}.", "mistake": "hc0", "cause": Cause.WRONG} for n in range(3)),
        *({"message": "Same.", "error": "IndexError", "cause": Cause.RAISED} for _ in range(2)),
        {"message": "Same.", "cause": Cause.WRONG},
    ]
    verdicts = [Verdict("se", "not yet", 0, 3, **failure).summary for failure in failures]
    graded = [Standing(Person("s"), Record.of("s", [], {"se": verdict})) for verdict in verdicts]
    counted = [(found["mistake"], len(found["students"])) for found in misconceptions(graded)]
    assert counted == [("hc0", 3), ("IndexError", 2), ("cause not recognised", 1)]
