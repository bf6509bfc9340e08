"""Runs emberline-cli for the tests. Each test has an empty folder as its working and home folder."""
import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests/data"
EXAMPLES = ROOT / "data/examples"
SHARED = ROOT.parent / "shared"
CLI = os.environ["EMBERLINE_CLI"]


def run(*args, status=0, program=CLI, **options):
    done = subprocess.run([program, *map(str, args)], capture_output=True, timeout=120, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode(errors="replace")
    assert done.returncode == status, (args, done.returncode, done.stderr)
    assert "Sanitizer" not in done.stderr, done.stderr
    return done


def rows(*args, **options):
    return [json.loads(line) for line in run(*args, "--format=jsonl", **options).stdout.split("\n") if line]


def info(path, *args):
    return rows("info", path, *args)[0]


def folded(*args, **options):
    lines = run("folded", *args, **options).stdout.splitlines()
    return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}


def pick(table, *keys):
    return [tuple(row[key] for key in keys) if len(keys) > 1 else row[keys[0]] for row in table]


def refusal(path, **options):
    """The one line that says why a file cannot be used."""
    done = run("info", path, status=1, **options)
    assert done.stdout == "" and done.stderr.count("\n") == 1, done
    return done.stderr


def save(data, name="recording"):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return name


def equal(actual, expected):
    assert actual == expected, f"\n  actual {str(actual)[:900]}\nexpected {str(expected)[:900]}"


def with_cores(n):
    """An environment in which the program believes that it has so many."""
    shim = Path("many-cores.so").resolve()
    if not shim.exists():
        tool("cc", "-shared", "-fPIC", "-o", shim, ROOT / "tests/programs/many-cores.c")
    return {**os.environ, "N_CORES": str(n), "LD_PRELOAD": str(shim),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}


def tool(*command):
    if not shutil.which(command[0]):
        raise unittest.SkipTest(f"{command[0]} is not installed")
    done = subprocess.run(list(map(str, command)), capture_output=True, stdin=subprocess.DEVNULL, timeout=300)
    if done.returncode != 0 and b"perf_event_paranoid" in done.stderr:
        raise unittest.SkipTest("the kernel does not let this user record")
    assert done.returncode == 0, (command, done.stdout[-2000:], done.stderr[-2000:])
    return done.stdout.decode(errors="replace")
