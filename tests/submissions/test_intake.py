"""Files as people really hand them in."""

import os

import pytest

from assignments import read
from classroom import CHAPTER, assignment, blank, hand_in, saved, solved, zipped
from simfirst.course import ipynb
from simfirst.course.ipynb import Unusable
from simfirst.errors import CourseError
from simfirst.lms import download
from simfirst.submissions import intake
from simfirst.submissions.findings import repair

GOOD = saved(solved())
OTHER = saved(solved(ols="def ols(X, y):\n    return 1"))


def found(path, chapters=(CHAPTER,)):
    with download.opened(path, CHAPTER, list(chapters)) as hand_ins:
        return {each.student: [entry.path for entry in each.entries] for each in hand_ins}


def choose(folder, files):
    for name, content in files.items():
        hand_in(folder, "ann", content, name)
    with download.opened(folder, CHAPTER, [CHAPTER]) as (ann,):
        return intake.choose(ann.files(), assignment()).copies[CHAPTER]


FOUND = {
    "renamed": {"hw (1).ipynb": GOOD},
    "as text": {"Copy of hw.ipynb.txt": GOOD},
    "BOM and CRLF": {"hw.ipynb": b"\xef\xbb\xbf" + GOOD.replace(b"\n", b"\r\n")},
    "UTF-16": {"hw.ipynb": GOOD.decode().encode("utf-16")},
    "zipped": {"hw.zip": zipped({"a/hw.ipynb": GOOD, "__MACOSX/a/._hw.ipynb": b"\0"})},
    "beside a blank": {f"{CHAPTER}.ipynb": saved(blank()), "mine.ipynb": GOOD},
    "beside the lesson": {"a.ipynb": saved(read("notebooks", CHAPTER)), "b.ipynb": GOOD},
    "beside a PDF": {"a.pdf": b"%PDF-1.7", "b.ipynb": GOOD},
    "beside a checkpoint": {".ipynb_checkpoints/b-checkpoint.ipynb": OTHER, "b.ipynb": GOOD},
    "twice": {"a.ipynb": GOOD, "b.ipynb": GOOD},
}


@pytest.mark.parametrize("case", FOUND)
def test_the_work_is_found_by_content(tmp_path, case):
    clean = choose(tmp_path / "clean", {"hw.ipynb": GOOD}).rebuilt.answers
    assert len(clean) == 8
    assert choose(tmp_path / "case", FOUND[case]).rebuilt.answers == clean


REFUSED = {
    "is empty": {"hw.ipynb": b""},
    "cut short": {"hw.ipynb": GOOD[:900], "blank.ipynb": saved(blank())},
    "git conflict": {"hw.ipynb": b"{\n<<<<<<< HEAD\n" + GOOD[2:]},
    "web page": {"hw.ipynb": b"<!DOCTYPE html><html>"},
    "PDF": {"hw.pdf": b"%PDF-1.7\xff"},
    "no notebook cells": {"hw.ipynb": b"[1, 2]"},
    "nested too deeply": {"hw.ipynb": b"[" * 200_000},
    "2,000 cells": {"hw.ipynb": saved({"cells": [{}] * 2001})},
    "another notebook": {"hw.ipynb": GOOD.replace(b"exercises.ch03", b"exercises.ch01")},
    "not the assignment": {"hw.ipynb": saved(read("notebooks", CHAPTER))},
    "leaves its folder": {"hw.zip": zipped({"../hw.ipynb": GOOD})},
    "damaged or encrypted": {"hw.zip": zipped({"hw.ipynb": GOOD})[:200]},
    "several attempts": {"a.ipynb": GOOD, "b.ipynb": OTHER},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause(tmp_path, cause):
    with pytest.raises(Unusable, match=cause):
        choose(tmp_path, REFUSED[cause])


@pytest.mark.parametrize(
    "name, content", [("a.ipynb", GOOD), ("a.zip", zipped({"a": GOOD}))], ids="ab"
)
def test_the_size_limit_counts_unpacked_bytes(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(ipynb, "FILE_BYTES", len(GOOD) - 1)
    with pytest.raises(Unusable, match="over the limit"):
        choose(tmp_path, {name: content})


def test_the_later_attempt_is_graded_with_a_note(tmp_path):
    os.utime(hand_in(tmp_path, "ann", OTHER, "z.ipynb"), (1e9, 1e9))
    attempt = choose(tmp_path, {"a.ipynb": GOOD})
    assert attempt.rebuilt.findings == [repair("Of 2 copies, a.ipynb was graded.")]


def test_students_are_named_by_folder_or_by_file(tmp_path):
    ann = hand_in(tmp_path, f"ann/{CHAPTER}", GOOD)
    hand_in(tmp_path, "bob[1]/01-other", GOOD)
    loose = hand_in(tmp_path, ".", GOOD, "Zoë O'Neil, Jr..ipynb")
    chapters = [CHAPTER, "01-other"]
    assert found(tmp_path, chapters) == {"ann": [ann], "bob[1]": [], "Zoë O'Neil, Jr.": [loose]}
    assert found(ann, chapters) == {"ann": [ann]}


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(CourseError, match="holds no notebook"):
        found(tmp_path)
