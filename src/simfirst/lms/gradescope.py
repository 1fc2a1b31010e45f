"""Gradescope's export: a folder for each submission, and a file that says whose each one is."""

from collections.abc import Sequence
from typing import Any

import yaml

from simfirst.errors import CourseError
from simfirst.lms.labels import read_time
from simfirst.lms.system import Label

METADATA = "submission_metadata.yml"


def _id(submitter: dict[str, str]) -> str:
    return submitter.get(":email") or submitter.get(":sid") or submitter[":name"]


def read_labels(metadata: bytes, paths: Sequence[str]) -> dict[str, Label]:
    """`paths` start with the folder round the submissions."""
    labels = {}
    try:
        # The base loader makes only text, lists and dictionaries, whatever Ruby's tags say.
        listed: Any = yaml.load(metadata, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        for path in paths:
            _, folder, *rest = path.split("/")
            if rest and (entry := listed.get(folder)) and entry[":submitters"]:
                first, *others = entry[":submitters"]
                labels[path] = Label(
                    *("gradescope", _id(first), first.get(":name", ""), "", "/".join(rest)),
                    time=read_time(str(entry.get(":created_at", ""))),
                    partners=tuple(map(_id, others)),
                )
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        raise CourseError(f"Gradescope's {METADATA} is damaged; export it again.") from None
    return labels
