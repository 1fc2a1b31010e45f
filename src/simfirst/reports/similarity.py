"""Finds submissions that are unusually alike, for a person to judge. It changes no score.

Two answers match if most of the shorter one's runs of tokens are in the other. Names, comments and
layout are left out first. The rarer such a match is in this class, the more it counts. A pair
is shown if it counts for more than any pair does when each question's answers are shuffled.
"""

import builtins
import keyword
import math
import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from simfirst.course.assignment import Assignment, Question
from simfirst.gradebook.people import People
from simfirst.gradebook.standing import Standing

RUN = 6  # Tokens of code, or words.
SHORTEST = 12  # Runs. Anybody could write a shorter answer.
OVERLAP = 0.8
# One answer is enough if it shares this many runs that next to nobody else has.
TELLING = {"code": 100, "words": 20}
USUAL = 0.5  # A match that this share of all pairs has says nothing.
SHUFFLES = 19  # So a class that has copied nothing shows a pair once in 20 times.
MOST_PAIRS = 50

_TOKEN = re.compile(r'''"""[\s\S]*?"""|#.*|"[^"\n]*"|'[^'\n]*'|\.?[^\W\d]\w*|\d[\w.]*|[^\s,]''')
_KEPT = {*keyword.kwlist, *dir(builtins)}


@dataclass(frozen=True)
class Pair:
    one: Standing
    other: Standing
    questions: list[Question]


def _runs(text: str, is_code: bool) -> set[tuple[str, ...]]:
    if is_code:
        found = (t for t in _TOKEN.findall(text[:50_000]) if not t.startswith(("#", '"""')))
        tokens = ["_" if t.isidentifier() and t not in _KEPT else t for t in found]
    else:
        tokens = re.findall(r"\w+", re.sub(r"\(data:[^)]*\)", "", text)[:50_000].casefold())
    return set(zip(*(tokens[at:] for at in range(RUN))))


def _matches(texts: list[str], given: str, is_code: bool) -> tuple[np.ndarray, np.ndarray]:
    """Which answers match which, and how many rare runs each two share. `given` is nobody's own."""
    ours = _runs(given, is_code)
    columns: dict[tuple[str, ...], int] = defaultdict(lambda: len(columns))
    known = {text: [columns[run] for run in _runs(text, is_code) - ours] for text in set(texts)}
    rows = [known[text] for text in texts]
    sizes = np.array([len(row) for row in rows])
    places = np.repeat(np.arange(len(rows)), sizes), np.array([c for row in rows for c in row], int)
    has = sparse.csr_array(
        (np.ones(sizes.sum(), np.float32), places), (len(rows), len(columns) + 1)
    )
    rare = has[:, has.sum(axis=0) <= _few(len(rows))]
    shorter = np.minimum.outer(sizes, sizes)
    matches = ((has @ has.T).toarray() >= OVERLAP * shorter) & (shorter >= SHORTEST)
    np.fill_diagonal(matches, False)
    return matches, (rare @ rare.T).toarray()


def _few(count: int) -> int:
    """The most students who can share an answer that is still unusual."""
    return max(2, min(count // 2, max(4, count // 50)))


def _surprise(matches: np.ndarray) -> sparse.coo_array:
    """For each match, minus the log of the share of all pairs that have a match as rare."""
    alike = matches.sum(axis=1)
    one, other = np.nonzero(np.triu(matches[:-1, :-1]))
    rarity = np.maximum(alike[one], alike[other])
    share = np.bincount(rarity).cumsum()[rarity] / math.comb(len(matches), 2)
    kept = share < USUAL
    return sparse.coo_array(
        (-np.log(share[kept]), (one[kept], other[kept])), matches[:-1, :-1].shape
    )


def _evidence(surprises: list[sparse.coo_array], orders: list[np.ndarray]) -> np.ndarray:
    """Each pair's sum over the questions, with each question's answers dealt out in its order."""
    size = len(orders[0])
    ends = [(order[each.row], order[each.col]) for each, order in zip(surprises, orders)]
    places = np.concatenate([np.minimum(*two) * size + np.maximum(*two) for two in ends])
    weights = np.concatenate([each.data for each in surprises])
    return np.bincount(places, weights, size * size).reshape(size, size)


def _are_partners(one: Standing, other: Standing) -> bool:
    both = ((one, other), (other, one))
    return any(a.attempt and b.person.id in a.attempt.partners for a, b in both)


def similar_pairs(assignment: Assignment, students: list[Standing]) -> list[Pair]:
    """The most striking first. Partners in a group have one attempt, and count as one."""
    works = list({s.record.attempt: s for s in students if s.record.answers}.values())
    questions = list({(q.part, q.answer): q for q in assignment.questions.values()}.values())
    if (size := len(works)) < 2:
        return []
    surprises, is_telling = [], np.zeros((size, size), bool)
    for question in questions:
        part = assignment.part(question.part)
        at = part.positions.get(("name", question.answer)) if question.is_code else None
        given = question.prompt if at is None else part.release.cells[at].source
        texts = [work.record.answers.get(question.key, "") for work in works]
        # The model answer takes part, as the work of one more student.
        texts.append(part.originals.get(question.answer, ""))
        matches, shared = _matches(texts, given, question.is_code)
        is_telling |= (matches & (shared >= TELLING["code" if question.is_code else "words"]))[
            :-1, :-1
        ]
        surprises.append(_surprise(matches))

    rng = np.random.default_rng(0)
    shuffles = ([rng.permutation(size) for _ in questions] for _ in range(SHUFFLES))
    by_chance = max(_evidence(surprises, orders).max() for orders in shuffles)
    evidence = _evidence(surprises, [np.arange(size)] * len(questions))
    found = np.argwhere((evidence > by_chance + 1e-6) | np.triu(is_telling)).tolist()
    found = [pair for pair in found if not _are_partners(works[pair[0]], works[pair[1]])]
    found = sorted(found, key=lambda pair: -evidence[*pair])[:MOST_PAIRS]
    tables = [each.tocsr() for each in surprises] if found else []
    return [
        Pair(works[one], works[other], [q for q, t in zip(questions, tables) if t[one, other]])
        for one, other in found
    ]


def others_names(people: People, students: list[Standing]) -> list[tuple[Standing, str]]:
    """Each submission whose `NAME` is that of somebody else in the class, who is no partner."""
    found = []
    for student in students:
        if attempt := student.attempt:
            named = people.find(attempt.signature.get("NAME", ""))
            if named and not {person.id for person in named} & {
                *attempt.students,
                *attempt.partners,
            }:
                found.append((student, " or ".join(person.who for person in named)))
    return found
