"""Where a check's randomness comes from."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

# At home every student meets the same worlds. The grader sets another seed for each test cell.
HOME_SEED = 0


@dataclass(frozen=True)
class World:
    """One independent draw of everything that is random in a check."""

    seed: int
    exercise: str
    draw: int

    def entropy(self, purpose: str) -> int:
        """Hashed, so that what an answer is given says nothing about what the check keeps."""
        text = f"{self.seed} {self.exercise} {self.draw} {purpose}"
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:16])

    def generator(self, purpose: str) -> Generator:
        return np.random.default_rng(self.entropy(purpose))
