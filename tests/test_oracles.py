"""Agreement with perf and trace-cmd, on fresh recordings where the kernel allows them."""
import math
import re
from collections import Counter

from cli import *

SAMPLE = re.compile(r"^ *(.*?) +(\d+) +(\d+)\.(\d{9}): +(\d+) +(\S+): +[0-9a-f]+ (.*) \((.*)\)$", re.M)


def record(*options):
    tool("gcc", "-O0", "-fno-omit-frame-pointer", "-pthread", "-o", "indexer", EXAMPLES / "indexer.c")
    tool("perf", *options, "-o", "perf.data", "./indexer")


def compare_with_perf_script():
    expected = SAMPLE.findall(tool("perf", "script", "--ns", "-G", "-F", "comm,tid,time,period,event,ip,sym,dso"))
    table = rows("events", "perf.data")
    assert len(expected) > 50
    equal(sorted(pick(table, "time_ns", "tid", "comm", "event", "period")),
          sorted((int(s + ns), int(tid), comm, event, int(period)) for comm, tid, s, ns, period, event, _, _ in expected))
    equal(Counter(row["symbol"] for row in table if re.fullmatch(r"\w+", row["symbol"] or "") and row["dso"].endswith("/indexer")),
          Counter(symbol for *_, symbol, dso in expected if dso.endswith("/indexer") and re.fullmatch(r"\w+", symbol)))


def test_fresh_profile():
    record("record", "-e", "cpu-clock", "-F", "4999", "-g")
    compare_with_perf_script()
    assert any(stack.endswith("parse_documents;index_document;count_word;find_word;compare_text") for stack in folded("perf.data"))


def test_fresh_compressed_profile():
    record("record", "-e", "cpu-clock", "-F", "4999", "-g", "-z")
    compare_with_perf_script()


def test_fresh_counters():
    record("stat", "record", "-e", "task-clock,page-faults")
    printed = subprocess.run(["perf", "stat", "-x,", "report"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    expected = [float(value) for value in re.findall(r"^([\d.]+),\w*,\w", printed.stdout + printed.stderr, re.M)]
    for value, reference in zip(pick(rows("stat", "perf.data"), "value"), expected, strict=True):
        assert math.isclose(value, reference, abs_tol=0.01), (value, reference)


def test_text_from_perf_script():
    for name in ("fp.data", "two-events.data", "pipe-tracepoints.data"):
        text = save(tool("perf", "script", "--force", "--header", "--ns", "-F", "+period", "-i", DATA / name))
        keys = ("time_ns", "tid", "event", "period")
        equal(pick(rows("events", text), *keys), pick(rows("events", DATA / name), *keys))


def test_trace_in_every_form():
    whole = EXAMPLES / "indexer-scheduler.trace.dat"
    report = tool("trace-cmd", "report", "-N", "-t", "-i", whole)
    lines = re.findall(r"-(\d+) +\[(\d+)\] +(\d+)\.(\d{9}): (\w+): +(.*)", report)
    expected = [(int(s + ns), int(cpu), int(tid), event, text) for tid, cpu, s, ns, event, text in lines]
    assert len(expected) > 1000
    tool("trace-cmd", "convert", "-i", whole, "-o", "v6.dat", "--file-version", "6")
    tool("trace-cmd", "convert", "-i", whole, "-o", "plain.dat", "--compression", "none")
    for path in (whole, "v6.dat", "plain.dat", save(report)):
        equal([(*row[:3], row[3].split(":")[-1], row[4]) for row in pick(rows("events", path), "time_ns", "cpu", "tid", "event", "text")], expected)


def test_other_fields_of_perf_script():
    path = DATA / "two-events.data"
    for fields, keys in (("comm,tid,period,event,ip,sym,dso", ("tid", "comm", "event", "period")),
                         ("comm,time,period,event,ip,sym,dso", ("time_ns", "comm", "event", "period"))):
        text = save(tool("perf", "script", "--force", "--ns", "-F", fields, "-i", path))
        equal(pick(rows("events", text), *keys), pick(rows("events", path), *keys))
    equal(info(save(tool("perf", "script", "--force", "--show-lost-events", "-i", DATA / "lost.data")))["lost"], 1193)

    record("record", "-e", "cpu-clock,page-faults", "-d", "-g")
    for options in ([], ["-G"]):
        plain = rows("events", save(tool("perf", "script", *options)), "--stack")
        equal(rows("events", save(tool("perf", "script", *options, "-F", "+addr")), "--stack"), plain)


def test_shared_corpus():
    if not (SHARED / "tools/agree").exists():
        raise unittest.SkipTest("there is no shared corpus")
    assert tool("python3", SHARED / "tools/agree", "check", CLI, SHARED / "corpus").endswith(" 0 failed\n")
