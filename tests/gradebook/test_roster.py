"""Rosters as spreadsheets save them, and who is who."""

import pytest

from simfirst.errors import CourseError
from simfirst.gradebook import roster
from simfirst.lms.download import HandIn
from simfirst.lms.sheet import read_sheet

CLEAN = 'id,name,email\n007,"O\'Neil, Zoë",zoe@example.edu\ns2,Bo Li,bo@example.edu\n'
SEMICOLONS = "id;name;email\n007;O'Neil, Zoë;zoe@example.edu\ns2;Bo Li;bo@example.edu\n"
SAVED = {
    "semicolons": SEMICOLONS.encode(),
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows code page": SEMICOLONS.encode("cp1252"),
    "Unicode text": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "other case": CLEAN.replace("id,name,email", " ID ,NAME,E-mail").encode(),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "title row": f"Name,,\nEconomics 101; autumn,,\n{CLEAN}".encode(),
    "separator line": f"sep=;\n{SEMICOLONS}".encode(),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()).encode(),
    "total row": f"{CLEAN}Total,,\n".encode(),
    "no-break spaces": CLEAN.replace(" ", "\xa0").encode(),
    "row twice": (CLEAN + CLEAN.splitlines()[2]).encode(),
}


def people(tmp_path, content):
    (tmp_path / "r.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return roster.people(read_sheet(tmp_path / "r.csv"))


@pytest.mark.parametrize("how", SAVED)
def test_a_saved_roster_reads_as_a_clean_one(tmp_path, how):
    found = [(person.id, person.name) for person in people(tmp_path, SAVED[how])]
    assert found == [("007", "O'Neil, Zoë"), ("s2", "Bo Li")]


@pytest.mark.parametrize(
    "content, says",
    [
        (b"", "no heading"),
        (b"ann\nbob\n", "no heading"),
        (b"PK\x03\x04", "save it as CSV"),
        (b"id,name\n", "lists nobody"),
        (b"id,name\n1,Ann\n1,Bob\n", "lists 1 2 times"),
        (b"id,name\n1.23457E+11,Ann\n", "rounded an id"),
    ],
)
def test_a_roster_that_cannot_be_read_names_the_cause(tmp_path, content, says):
    with pytest.raises(CourseError, match=says):
        people(tmp_path, content)


def test_work_is_matched_by_id_login_or_name(tmp_path):
    listed = people(tmp_path, CLEAN)
    for student in ("7", "ZOE", "zoe@example.edu", "Zoe O'Neil", "oneil_zoe"):
        assert roster.match([HandIn(student)], listed)[0][student].id == "007"
    # The LMS's inner number is somebody else's id here, so the name decides.
    assert roster.match([HandIn("7", name="libo", lms="brightspace")], listed)[0]["7"].id == "s2"
    assert roster.match([HandIn("cy")], listed) == ({}, {"cy": []})


def test_namesakes_are_never_guessed(tmp_path):
    listed = people(tmp_path, "Username,First Name,Last Name\nbl1,Bo,Li\nbl2,Bo,Li\n")
    matched, unmatched = roster.match([HandIn("51", name="Bo Li", lms="brightspace")], listed)
    assert not matched and "bl1, bl2" in roster.why_unmatched(unmatched["51"])
