"""Sets up .venv with the tested versions if need be, then opens the course or runs a command.

python start.py          opens the course in JupyterLab
python start.py test     runs the tests; add --slow for the slow suite
python start.py ARGS     runs `simfirst ARGS`; try --help
"""

# This file keeps to syntax that any Python can read, so that an old one gets the message below.
import os
import sys

if not (3, 11) <= sys.version_info[:2] <= (3, 13):
    sys.exit(
        "The course needs Python 3.11, 3.12 or 3.13, and this is Python "
        + sys.version.split()[0]
        + ". Install one of those, then run start.py with it."
    )

import hashlib
import signal
import subprocess
import venv
from pathlib import Path

root = Path(__file__).resolve().parent
home = root / ".venv"
python = str(home / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
has_tests = (root / "tests").is_dir()  # The student edition has none.

# The stamp is written last, so an install that was cut short is never taken for a whole one.
stamp = home / "simfirst-installed"
recipe = b"".join((root / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
wanted = hashlib.sha256(recipe + os.fsencode(root)).hexdigest()

if not (stamp.exists() and stamp.read_text() == wanted and os.path.exists(python)):
    sys.stderr.write("Installing the course into .venv. This takes a few minutes, once.\n")
    try:
        stamp.unlink(missing_ok=True)
        venv.create(home, clear=True, with_pip=True, symlinks=os.name != "nt")
        extras = ".[networks,teach,publish,dev]" if has_tests else ".[networks,teach]"
        install = ["install", "--quiet", "-c", "constraints.txt", "-e", extras]
        subprocess.run([python, "-m", "pip"] + install, cwd=root, check=True, stdout=sys.stderr)
        stamp.write_text(wanted)
    except KeyboardInterrupt:
        sys.exit("The install was interrupted. Run the same command again to start it afresh.")
    except (OSError, subprocess.CalledProcessError):
        sys.exit("The install failed. Check your connection and disk space, then run this again.")

os.environ["PATH"] = os.path.dirname(python) + os.pathsep + os.environ.get("PATH", "")
os.environ["SIMFIRST_COURSE"] = str(root)
args = sys.argv[1:] or ["open"]
if args[0] == "test" and has_tests:
    os.chdir(root)
    # The cells of one notebook must stay on one worker. In the order of `testpaths` the shortest
    # files come last, so that no worker is left alone with a long one.
    workers = ["-n", "logical", "--maxprocesses", "4", "--dist", "loadfile"]
    args = ["pytest", "--no-loadscope-reorder"] + workers + args[1:]
else:
    args = ["simfirst"] + args
if os.name == "nt":  # Windows has no exec: wait instead, and leave Ctrl-C to the command.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(subprocess.call([python, "-m"] + args))
os.execv(python, [python, "-m"] + args)
