"""Random weeks, with kills: no attempt or mark is lost, and a plain model explains every total."""

import contextlib
import random
from dataclasses import dataclass, field

import pytest

from classroom import files_in, mark, rows, saved
from simfirst.grading import changes
from simfirst.grading.export import export
from term import HW, Killed, download, file, grade, killed_after, marks, with_policy, work

pytest_plugins = ["term"]

PEOPLE = {"ann": "Ann Day", "bob": "Bob Lee", "cyd": "Cyd Fox"}
POLICY = "late_penalty = 10\n[assignments.homework]\ndue = 2026-10-01 23:59:00"


@dataclass(eq=False)
class Handed:
    """`day` counts from the due date. An emailed file has its day only once the instructor says."""

    student: str
    score: int
    essay: str
    day: int
    minute: int
    number: int = 0
    is_withdrawn: bool = False

    @property
    def notebook(self):
        notebook = work(self.score, self.essay)
        notebook.metadata.minute = self.minute
        return notebook

    @property
    def time(self):
        return f"2026-10-{self.day + 1:02} {self.minute // 60:02}:{self.minute % 60:02}:00"


@dataclass
class Weeks:
    course: object
    chance: random.Random
    monkeypatch: object
    clock: int = 0
    in_the_lms: list = field(default_factory=list)
    downloads: list = field(default_factory=list)
    taken: list = field(default_factory=list)
    given: dict = field(default_factory=dict)  # The mark for each essay.
    extensions: dict = field(default_factory=dict)

    def run(self, command):
        """It may be killed, even twice. Whatever is exported meanwhile must be blank or right."""
        before = self.expected()
        for _ in range(self.chance.choice([0, 0, 1, 2])):
            with (
                contextlib.suppress(Killed),
                killed_after(self.monkeypatch, self.chance.randrange(14)),
            ):
                command()
            if (self.course.root / "records" / HW / ".attempts" / "ledger.json").exists():
                self.meanwhile.append((before, self.exported()))
        command()

    def handed(self, student):
        self.clock += 1
        earlier = [h.essay for h in (*self.in_the_lms, *self.taken) if h.student == student]
        essay = self.chance.choice([*earlier[-1:], f"Essay {self.clock}."])
        return Handed(student, self.chance.choice([2, 4, 6]), essay, self.clock // 4, self.clock)

    def take(self, handed):
        for each in sorted(handed, key=lambda h: (h.student, h.minute)):
            if not each.number:
                self.taken.append(each)
                each.number = len(self.taken)

    def upload(self):
        self.in_the_lms += map(self.handed, self.chance.sample(list(PEOPLE), 2))
        latest = list({h.student: h for h in self.in_the_lms}.values())
        names = (
            f"HW_{h.student}_attempt_{h.time.replace(' ', '-').replace(':', '-')}_a.ipynb"
            for h in latest
        )
        self.downloads.append(
            (download(self.course, dict(zip(names, (h.notebook for h in latest)))), latest)
        )

    def grade_a_download(self):
        path, handed = self.chance.choice(self.downloads)
        self.run(lambda: grade(self.course, path))
        self.take(handed)

    def email(self):
        handed = self.handed(self.chance.choice(list(PEOPLE)))
        path = file(self.course, handed.notebook, "homework (1).ipynb")
        times = file(self.course, f"name,submitted\n{PEOPLE[handed.student]},{handed.time}")
        self.run(
            lambda: grade(self.course, path, student=f"{handed.student}@example.edu", times=times)
        )
        self.take([handed])

    def regrade(self):
        path = self.chance.choice([None, self.course.root / "submitted"])
        self.run(
            lambda: grade(self.course, path if path and any(path.iterdir()) else None, force=True)
        )

    def mark(self):
        if latest := self.latest(self.chance.choice(list(PEOPLE))):
            points = self.chance.randrange(5)
            if self.chance.random() < 0.5:
                mark(self.course, latest.student, "why", points, chapter=HW)
            else:
                self.run(lambda: marks(self.course, f"{PEOPLE[latest.student]},why,{points},"))
            self.given[latest.essay] = points

    def extend(self):
        student, days = self.chance.choice(list(PEOPLE)), self.chance.randrange(3)
        self.run(lambda: changes.extend(self.course, HW, student, days))
        self.extensions[student] = days

    def withdraw(self):
        handed = self.chance.choice(self.taken)
        self.run(lambda: changes.attempts(self.course, HW, withdraw=handed.number))
        handed.is_withdrawn = True

    def latest(self, student):
        own = (h for h in self.taken if h.student == student and not h.is_withdrawn)
        return max(own, key=lambda handed: handed.minute, default=None)

    def expected(self):
        totals = dict.fromkeys(PEOPLE, "")
        for latest in filter(None, map(self.latest, PEOPLE)):
            if latest.essay in self.given:
                days = max(latest.day - self.extensions.get(latest.student, 0), 0)
                totals[latest.student] = str(max(latest.score + self.given[latest.essay] - days, 0))
        return totals

    def exported(self):
        return {row["student"]: row["total"] for row in rows(export(self.course, HW).grades)}


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.slow) for n in range(3, 20))]
)
def test_random_weeks(course, monkeypatch, seed):
    weeks = Weeks(with_policy(course, POLICY), random.Random(seed), monkeypatch)
    listed = "".join(f"{id},{name},{id}@example.edu\n" for id, name in PEOPLE.items())
    changes.enrol(weeks.course, [file(course, f"username,name,email\n{listed}")])
    steps = [weeks.upload, weeks.email, weeks.regrade, weeks.extend, weeks.withdraw]
    steps += [weeks.grade_a_download] * 2 + [weeks.mark] * 4
    story = []
    for step in [weeks.upload, weeks.grade_a_download, *weeks.chance.choices(steps, k=22)]:
        weeks.meanwhile = []
        story.append(step.__name__)
        step()
        if weeks.taken:
            assert weeks.exported() == (after := weeks.expected()), story
            for before, seen in weeks.meanwhile:
                assert all(seen[s] in ("", before[s], after[s]) for s in PEOPLE), story
    kept = files_in(course.root / "records").values()
    assert all(saved(handed.notebook) in kept for handed in weeks.taken)
    assert len(changes.attempts(weeks.course, HW).ledger.attempts) == len(weeks.taken)
