"""The filters of `events`, and slices against trace-cmd."""
import re
from collections import Counter
from fnmatch import fnmatchcase

from cli import *
from trace_writer import Trace

# Each is in the kernel's syntax, and again in Python.
EXPRESSIONS = {
    'prev_pid == 0 && next_comm ~ "worker*"': lambda f: f["prev_pid"] == 0 and fnmatchcase(f["next_comm"], "worker*"),
    "next_pid>0&&next_pid<=15||prev_comm=='sh'&&next_pid!=0": lambda f: 0 < f["next_pid"] <= 15 or f["prev_comm"] == "sh" and f["next_pid"] != 0,
    "!(prev_pid == 0 || next_pid & 0x1) && !!(next_prio >= 0170)": lambda f: not (f["prev_pid"] == 0 or f["next_pid"] & 1) and f["next_prio"] >= 120,
    'prev_comm ~ "p[io]n?" && next_comm != demo': lambda f: f["prev_comm"] in ("ping", "pong") and f["next_comm"] != "demo",
}


def test_expressions():
    for name in "sched.dat", "sched.txt.gz", "pipe-tracepoints.data":
        switches = rows("events", DATA / name, "--event=sched_switch")
        n_passed = 0
        for expression, passes in EXPRESSIONS.items():
            expected = [row for row in switches if passes(row["fields"])]
            equal(rows("events", DATA / name, "--filter", expression), expected)
            n_passed += len(expected)
        assert n_passed > 20


def test_fields_of_every_event():
    table = rows("events", DATA / "sched.dat")
    equal(rows("events", DATA / "sched.dat", '--filter=COMM ~ "worker*" && CPU == 1 && common_pid > 0'),
          [row for row in table if row["comm"].startswith("worker") and row["cpu"] == 1])
    equal(rows("events", DATA / "sched.dat", '--filter=event == softirq_entry && vec == 7 || event ~ "power:*" && state == -1'),
          [row for row in table if row["event"] == "irq:softirq_entry" and row["fields"]["vec"] == 7
           or row["event"] == "power:cpu_idle" and row["fields"]["state"] == 2**32 - 1])
    equal(rows("events", DATA / "sched.dat", "--grep=ACTION=rcu"), [row for row in table if "action=RCU" in row["text"]])
    equal(set(pick(rows("events", DATA / "fp.data", "--sysroot", DATA / "sysroot", "--grep=HOT_6"), "symbol")), {"hot_60"})


def test_signed_numbers():
    for trace in Trace(), Trace(">", 4):
        path = save(trace.v6(trace.page(1, *(trace.tick(1, value) for value in (-5, 0, 7)))))
        for expression, expected in {"value < 0": [-5], "value >= -5 && value != 0": [-5, 7], "value < 0xffffffffffffffff": [-5, 0, 7]}.items():
            equal([row["fields"]["value"] for row in rows("events", path, "--filter", expression)], expected)


def test_mistakes_say_where():
    for marked, words in {
        "prev_pid ▶= 42": "One of ==", "prev_pid == ▶": "A number or a text", "▶": "name of a field",
        "prev_pid == 1 ▶next_pid == 2": "&& or ||", "cpu == 0 && ▶(prev_pid == 1": "never closed",
        "prev_pid == 1▶)": "never opened", 'comm == "é" && comm == ▶"x': "quotation mark", "cpu == 0 || ▶prev_pud == 1": "“prev_pud”",
        "prev_pid ▶~ 1": "is a number", "prev_comm ▶< a": "is a text", "prev_pid == ▶99999999999999999999": "64 bits",
        "(" * 64 + "▶" + "(" * 5000: "nested too deeply",
    }.items():
        done = run("events", DATA / "sched.dat", "--filter=" + marked.replace("▶", ""), status=2, env={**os.environ, "LC_ALL": "C.UTF-8"})
        assert f"character {marked.index('▶') + 1}:" in done.stderr and words in done.stderr and marked in done.stderr, done.stderr


def test_filter_agrees_with_trace_cmd():
    for expression in "prev_pid != 0 && (next_prio < 120 || prev_state & 2)", "next_pid > 400 && prev_state == 0":
        printed = tool("trace-cmd", "report", "-t", "-F", "sched_switch: " + expression, DATA / "sched.dat")
        expected = [int(s + ns) for s, ns in re.findall(r" (\d+)\.(\d{9}): +sched_switch", printed)]
        assert expected
        equal(pick(rows("events", DATA / "sched.dat", "--filter", expression), "time_ns"), expected)


def exported_slices(path):
    run("export", path, "--to=trace-json", "-o", "trace.json")
    return [event for event in json.loads(Path("trace.json").read_text())["traceEvents"] if event["ph"] == "X"]


def test_calls_agree_with_trace_cmd():
    paths = sorted(SHARED.glob("corpus/own/ftrace/*function-graph*.dat"))
    if not paths:
        raise unittest.SkipTest("the shared recordings are not there")
    for path in paths:
        printed = tool("trace-cmd", "report", "-R", path)
        expected = Counter(int(end, 16) - int(start, 16) for start, end in re.findall(r"funcgraph_exit:.* calltime=(\w+) rettime=(\w+)", printed))
        found = Counter(round(event["dur"] * 1000) for event in exported_slices(path))
        assert expected.total() > 500
        # The export cuts the first and the last call at the recording's first and last event.
        assert (expected - found).total() <= 2, expected - found
