"""Brings a folder up to date with the edition, and overwrites nothing that it did not write."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from simfirst.errors import CourseError
from simfirst.files import write_whole

MANIFEST = ".simfirst-edition.json"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _remember(folder: Path, digests: Mapping[str, list[str]]) -> None:
    write_whole(folder / MANIFEST, json.dumps(digests, indent=1, sort_keys=True))


def _written(folder: Path) -> dict[str, list[str]]:
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except FileNotFoundError:
        return {}
    except ValueError:
        raise CourseError(f"{folder / MANIFEST} is damaged; publish into a new folder.") from None


def hand_over(files: Mapping[str, bytes], folder: Path) -> None:
    written = _written(folder)
    wanted = {name: [_digest(content)] for name, content in files.items()}
    either = {n: sorted({*written.get(n, []), *wanted.get(n, [])}) for n in {*written, *wanted}}
    present = {}
    for name in sorted(either):
        path = folder / name
        if not path.resolve().is_relative_to(folder.resolve()):
            raise CourseError(f"{path} leads out of {folder}; move it away first.")
        if path.exists():
            present[name] = _digest(path.read_bytes()) if path.is_file() else ""
            if present[name] not in either[name]:
                raise CourseError(f"{path} is not as `publish` wrote it; move it away first.")

    _remember(folder, either)  # If this run is cut short, the next one knows both versions.
    for name, content in files.items():
        if [present.get(name)] != wanted[name]:
            write_whole(folder / name, content)
    for name in present.keys() - files.keys():
        (folder / name).unlink()
        for parent in Path(name).parents[:-1]:
            if not any((folder / parent).iterdir()):
                (folder / parent).rmdir()
    _remember(folder, wanted)
