"""Judges copies of each model answer that have one small edit, to show what a check can't see.

python tests/mutants.py CHAPTER [EXERCISE...] [--seconds 20]

It prints the copies that get full points, and a few for each mistake that is named. Read them: many
of the first kind are still right, and each of the second must be told the truth. Needs `fork`.
"""

import argparse
import ast
import difflib
import importlib
import multiprocessing
import random
import resource
import signal
import time
from collections import Counter

from assignments import CHAPTERS, cells, exercises, imports, judge, package, solution
from simfirst.checks import Chapter, slips
from simfirst.checks.edits import each_edit

SHOWN_FOR_A_MISTAKE = 3
MOST_BYTES = 8 * 2**30
# The later kinds add a step or put a variable in a part's place. They are many, and seldom slips.
KINDS = slips.KINDS[:-3]
HARMLESS = ("it is an integer", "`dtype`", "`keepdims`")


class TooSlow(BaseException):
    pass


def mutants(code):
    """In a fixed random order, so that a run which is cut short has tried every kind."""
    tree = ast.parse(code)
    found = {
        ast.unparse(ast.fix_missing_locations(tree)): None
        for _, advice in each_edit(tree, KINDS)
        if not any(words in advice for words in HARMLESS)
    }
    found.pop(code, None)
    return random.Random(0).sample(list(found), len(found))


def change(code, mutant):
    before, after = (
        [line.strip() for line in text.splitlines() if line.strip() != "if True:"]
        for text in (code, mutant)
    )
    lines = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
    if not lines:  # Only the indentation differs.
        lines = list(difflib.unified_diff(code.splitlines(), mutant.splitlines(), n=0))[2:]
    return "\n".join(f"    {line}" for line in lines if not line.startswith("@@"))


def verdict_on(chapter, name, code, seconds):
    """`None` if the copy does not compile, or takes longer than `seconds` of processor time."""
    namespace = {"__name__": "student"}
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.1)
    try:
        exec(f"{imports(chapter)}\n{code}", namespace)
        return judge(chapter, name, namespace[name], seed=1)
    except (TooSlow, SyntaxError):
        return None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def stop(*_):
    raise TooSlow


def report(chapter, name, seconds):
    signal.signal(signal.SIGPROF, stop)
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (2 * seconds + 30,) * 2)  # Compiled code may not end.
    tree = ast.parse(cells(chapter)[name].source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    code = ast.unparse(tree)
    print(f"\n## {name}\n{code}\n", flush=True)
    assert verdict_on(chapter, name, code, 60).state == "right"
    patience = 0.5 + 3 * time.process_time()
    end, named, copies, tried = time.process_time() + seconds, Counter(), mutants(code), 0
    for mutant in copies:
        if time.process_time() > end:
            break
        tried += 1
        try:
            verdict = verdict_on(chapter, name, mutant, patience)
        except Exception as error:
            print(f"THE CHECK BREAKS: {error!r}\n{change(code, mutant)}", flush=True)
            continue
        if verdict and verdict.state == "right":
            print(f"FULL POINTS\n{change(code, mutant)}", flush=True)
        elif verdict and verdict.mistake and named[verdict.mistake] < SHOWN_FOR_A_MISTAKE:
            named[verdict.mistake] += 1
            print(f"[{verdict.mistake}] {verdict.message}\n{change(code, mutant)}", flush=True)
    print(f"Tried {tried} of {len(copies)}.", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chapter")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seconds", type=int, default=20, help="processor time for an exercise")
    options = parser.parse_args()
    (chapter,) = (c for c in CHAPTERS if package(c) == package(options.chapter))
    Chapter.load(importlib.import_module(f"simfirst.exercises.{package(chapter)}").__name__)
    for name in options.names or exercises(chapter):
        solution(chapter, name)  # Its imports are then paid for once.
        child = multiprocessing.get_context("fork").Process(
            target=report, args=(chapter, name, options.seconds)
        )
        child.start()
        child.join()
