"""The private grading seed, and the seeds that are derived from it for each check."""

import hmac
import secrets
from collections.abc import Callable
from pathlib import Path

from simfirst.errors import CourseError
from simfirst.files import write_whole

SEED_FILE = "grading_seed.txt"


def private_seed(root: Path) -> bytes:
    path = root / SEED_FILE
    if path.exists() and (seed := path.read_bytes().strip()):
        return seed
    if any((root / "records").glob("*/*/record.json")):
        raise CourseError(
            f"{path} is lost, so a regrade could change scores. Restore it from a backup, or "
            "write any long random text into it to accept new simulated worlds."
        )
    write_whole(path, secrets.token_hex(32) + "\n")
    path.chmod(0o600)
    return path.read_bytes().strip()


def seeds_for(private: bytes, chapter: str, student: str) -> Callable[[str], int]:
    """An exercise's seed says nothing about the private seed, or about anyone else's."""

    def seed(exercise: str) -> int:
        message = "\0".join((chapter, student, exercise)).encode(errors="replace")
        return int.from_bytes(hmac.digest(private, message, "sha256")[:16]) + 1

    return seed
