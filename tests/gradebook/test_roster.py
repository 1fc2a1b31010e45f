"""Rosters as spreadsheets save them, and who is who."""

import openpyxl
import pytest

from classroom import written
from simfirst.errors import CourseError
from simfirst.gradebook import ownership, roster
from simfirst.gradebook.people import People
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


def test_a_workbook_reads_as_its_csv_and_its_tabs_add_up(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Economics 101"], [], ["ID", "Name"], [7, "O'Neil, Zoë"]]:
        book.active.append(row)
    tab = book.create_sheet()
    for row in [["ID", "Name"], [123456789012, "Bo Li"]]:
        tab.append(row)
    book.save(tmp_path / "r.xlsx")
    found = [(row.id, row.name) for row in roster.people(read_sheet(tmp_path / "r.xlsx"))]
    assert found == [("7", "O'Neil, Zoë"), ("123456789012", "Bo Li")]


def enrolled(tmp_path, *texts):
    listed = People(tmp_path / "class.json")
    for text in texts:
        listed.enrol(read_sheet(written(tmp_path / "r.csv", text)))
    return listed


def test_a_person_is_found_by_id_login_or_name(tmp_path):
    listed = enrolled(tmp_path, CLEAN)
    for student in ("7", "ZOE", "zoe@example.edu", "Zoe O'Neil", "oneil_zoe"):
        assert listed.one(student).id == "007"
    # The LMS's inner number is somebody else's id here, so the name decides.
    assert ownership.owner(listed, "brightspace", "7", "Bo Li").id == "s2"
    assert listed.find("cy") == listed.find("zoe@elsewhere.edu") == []


def test_the_registrars_list_and_each_lmss_are_one_class(tmp_path):
    listed = enrolled(
        tmp_path,
        "Student ID,Name,Email\n9001,Jane Doe,jdoe@example.edu\n9002,Bo Li,bl@example.edu\n",
        'Student,ID,SIS Login ID\n"Doe-Ray, Jane",101,jdoe\n"Student, Test",5,x\n',
        "Identifier,Full name,Grade\nParticipant 9001,Bo Li,\n",
    )
    assert [(person.id, person.name) for person in listed] == [
        ("9001", "Doe-Ray, Jane"),
        ("9002", "Bo Li"),
    ]
    assert listed.one("101").id == "9001"


def test_namesakes_and_reused_numbers_are_never_guessed(tmp_path):
    listed = enrolled(tmp_path, "Username,Name\nbl1,Bo Li\n", "Username,Name\nbl2,Bo Li\n")
    assert not ownership.owner(listed, "brightspace", "51", "Bo Li").listed
    with pytest.raises(CourseError, match="could be Bo Li .bl1. or Bo Li .bl2."):
        listed.one("Bo Li")
    with pytest.raises(CourseError, match="gives the id 1 to Bob Ray, but it is Ann Day's"):
        enrolled(tmp_path, "id,name\n1,Ann Day\n", "id,name\n1,Bob Ray\n")
