"""`report`: agreement with perf, grouping, events side by side, and the stack filters."""
import re
from collections import Counter

from cli import *

SYSROOT = DATA / "sysroot"
FP = [DATA / "fp.data", f"--sysroot={SYSROOT}"]
STACKS = "main;walk;visit;walk;visit;leaf 5\nmain;walk;leaf 3\nmain;walk;visit;walk 2\nmain;other;leaf 7\nmain 1\n"


def perf_report(path, keys, *options):
    text = tool("perf", "report", "--force", "-i", path, "--stdio", "-g", "none", "-t", "\t", "-F", keys, "--no-inline", *options)
    return [[cell.strip() for cell in line.split("\t")] for line in text.splitlines() if line.strip() and line[0] != "#"]


def sums(table, key):
    result = Counter()
    for period, samples, *names in table:
        result[key(*names), "period"] += int(period)
        result[key(*names), "samples"] += int(samples)
    return +result


def check_against_perf(path, program, ours=(), theirs=()):
    def both(by, keys, our_key, their_key):
        table = rows("report", path, f"--by={by}", "--no-inline", *ours)
        equal(sums([(row["self"], row["samples"], row) for row in table], our_key),
              sums(perf_report(path, "period,sample," + keys, "--no-children", *theirs), their_key))
        return table

    def own(dso, symbol):
        return symbol if dso == program and re.fullmatch(r"[a-z]\w+", symbol or "") else None

    table = both("symbol", "dso,sym", lambda row: own(Path(row["dso"] or "").name, row["symbol"]), lambda dso, sym: own(dso, sym[4:]))
    both("dso", "dso", lambda row: Path(row["dso"] or "").name == program, lambda dso: dso == program)
    both("comm", "comm", lambda row: row["comm"], lambda comm: comm)
    both("thread", "pid", lambda row: row["tid"], lambda thread: int(thread.split(":")[0]))

    whole = sum(pick(table, "self"))
    totals = {row["symbol"]: 100 * row["total"] / whole for row in table if own(Path(row["dso"] or "").name, row["symbol"])}
    expected = {sym[4:]: float(share[:-1]) for share, _, dso, sym in perf_report(path, "overhead_children,overhead,dso,sym", "--children", *theirs)
                if own(dso, sym[4:])}
    assert len(expected) >= 5
    for symbol, share in expected.items():
        assert abs(totals[symbol] - share) < 0.011, (symbol, totals[symbol], share)


def test_agrees_with_perf_report():
    check_against_perf(DATA / "fp.data", "demo", [f"--sysroot={SYSROOT}"], ["--symfs", SYSROOT])


def test_agrees_with_perf_report_on_a_fresh_recording():
    tool("gcc", "-O0", "-fno-omit-frame-pointer", "-pthread", "-o", "indexer", EXAMPLES / "indexer.c")
    tool("perf", "record", "-e", "cpu-clock", "-F", "4999", "-g", "-o", "perf.data", "./indexer")
    check_against_perf("perf.data", "indexer")


def test_by_process_and_by_file():
    events = rows("events", *FP)
    equal({row["pid"]: row["samples"] for row in rows("report", *FP, "--by=process")}, Counter(pick(events, "pid")))
    equal(pick(rows("report", *FP, "--by=process"), "comm"), ["demo", "demo-child"])
    by_line = Counter()
    for row in rows("report", *FP, "--by=line"):
        by_line[row["file"]] += row["self"]
    equal(dict(pick(rows("report", *FP, "--by=file"), "file", "self")), by_line)
    assert len(by_line) > 2


def test_events_side_by_side():
    path = [DATA / "two-events.data", f"--sysroot={SYSROOT}"]
    table = rows("report", *path, "--all-events")
    for event, suffix in (("cpu-clock", ""), ("page-faults", ":page-faults/period=8/")):
        equal(Counter(row for row in pick(table, "symbol", "dso", "self" + suffix, "total" + suffix) if row[3] > 0),
              Counter(pick(rows("report", *path, f"--event={event}"), "symbol", "dso", "self", "total")))


def costs(*options):
    return {row["symbol"]: (row["self"], row["total"]) for row in rows("report", save(STACKS), *options)}


def test_stack_filters():
    equal(costs(), {"main": (1, 18), "walk": (2, 10), "visit": (0, 7), "leaf": (15, 15), "other": (0, 7)})
    equal(costs("--focus=visit"), {"visit": (0, 7), "walk": (2, 7), "leaf": (5, 5)})
    equal(costs("--merge=leaf"), {"main": (1, 18), "walk": (5, 10), "visit": (5, 7), "other": (7, 7)})
    equal(costs("--drop=visit"), {"main": (1, 11), "walk": (0, 3), "leaf": (10, 10), "other": (0, 7)})
    equal(costs("--collapse-recursion=walk")["visit"], (0, 5))
    assert "Nothing in the stacks is named “wlak”" in run("report", save(STACKS), "--merge=wlak").stderr


def test_filters_apply_in_order():
    equal(costs("--merge=visit", "--drop=visit")["main"], (1, 18))
    equal(costs("--drop=visit", "--merge=visit")["main"], (1, 11))


def test_collapsed_binary_keeps_its_cost_in_the_function_that_was_called():
    plain = {row["symbol"]: row for row in rows("report", *FP) if (row["dso"] or "").endswith("libplugin.so")}
    collapsed = [row for row in rows("report", *FP, "--collapse-binary=libplugin.so") if (row["dso"] or "").endswith("libplugin.so")]
    assert plain["plugin_hot"]["self"] > 0
    equal(pick(collapsed, "symbol", "self"), [("plugin_run", sum(row["self"] for row in plain.values()))])
