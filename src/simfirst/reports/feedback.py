"""The page that a student gets back. It is made from verdicts, so no test code can reach it."""

from pathlib import Path
from typing import Any

from simfirst.course import cells
from simfirst.course.assignment import Assignment
from simfirst.course.folder import Course
from simfirst.files import write_whole
from simfirst.gradebook.standing import Standing
from simfirst.reports import pages


def _sections(assignment: Assignment, student: Standing) -> list[dict[str, Any]]:
    sections = []
    counts = {"Exercise": 0, "Written answer": 0}
    for cell in assignment.master.cells:
        if cells.name(cell) not in student.marks:
            continue
        name, is_test = cells.exercise(cell), cells.role(cell) == "test"
        kind = "Exercise" if is_test else "Written answer"
        counts[kind] += 1
        sections.append(
            {
                "title": f"{kind} {counts[kind]}",
                "name": name,
                "is_test": is_test,
                "mark": student.marks[cells.name(cell)],
                "points": cells.points(cell),
                "verdict": student.record.verdicts.get(name),
                "answer": student.record.answers.get(name, ""),
                "comment": student.comments.get(name, ""),
            }
        )
    return sections


def page(assignment: Assignment, student: Standing) -> str:
    is_graded = student.record.verdicts or student.total is not None
    sections = _sections(assignment, student) if is_graded else []
    marked = [section for section in sections if section["mark"] is not None]
    return pages.render(
        "feedback.html",
        chapter=assignment.name,
        student=student,
        sections=sections,
        marked_points=sum(section["points"] for section in marked),
        all_points=sum(section["points"] for section in sections),
    )


def path(course: Course, chapter: str, student: str) -> Path:
    return course.notebook("feedback", chapter, student).with_suffix(".html")


def write(course: Course, assignment: Assignment, student: Standing) -> str:
    text, target = page(assignment, student), path(course, assignment.name, student.record.student)
    if not target.exists() or target.read_bytes() != text.encode(errors="replace"):
        write_whole(target, text)
    return text
