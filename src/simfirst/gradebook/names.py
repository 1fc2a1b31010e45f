"""When two spellings are one id, or one name."""

import functools
import re

from rapidfuzz import fuzz

from simfirst.lms.sheet import plain

_ALIKE = 75  # Of 100. "Jon Smith" and "Jonathan Smith" reach it, and two surnames don't.


def key(id: str) -> str:
    """A spreadsheet drops an id's leading zeros."""
    return re.sub(r"^0+(?=\d+$)", "", id.strip().casefold())


@functools.lru_cache(maxsize=2**14)
def words(name: str) -> tuple[str, ...]:
    return tuple(filter(None, map(plain, re.split(r"[\s,_.]+", name))))


def spellings(name: str) -> set[str]:
    """The same for "Doe, Jane", "Jane Doe" and Canvas's "doejane"."""
    each = words(name)
    return {"".join(each[at:] + each[:at]) for at in range(len(each))}


def agree(one: str, other: str) -> bool:
    """Allows for a middle name or a short form. A name that is not known agrees with any."""
    shorter, longer = sorted((set(words(one)), set(words(other))), key=len)
    if shorter <= longer:
        return True
    for name, joined in ((one, other), (other, one)):
        if sum(len(word) > 1 and word in plain(joined) for word in words(name)) > 1:
            return True
    return any(fuzz.ratio(a, b) >= _ALIKE for a in spellings(one) for b in spellings(other))
