"""`diff`: what is matched with what, and what counts as a change."""
from cli import *
from perf_writer import *

STAGES = ROOT / "tests/programs/stages.c"
MS = 1000000


def stacks(name, costs):
    return save("".join(f"{stack} {cost}\n" for stack, cost in costs.items()), name)


def script(name, samples, event="cpu-clock", comm="app", tid=10):
    """`perf script` text. Each sample is (count, period, symbol, binary) and may name its thread."""
    lines = [f"{thread[0]} {thread[1]} {1 + i / 1000:.6f}: {period} {event}:\n\t1000 {symbol}+0x1 ({binary})\n\n"
             for count, period, symbol, binary, *rest in samples for thread in [rest or (comm, tid)] for i in range(count)]
    return save("".join(lines), name)


def changes(*arguments):
    return {row["symbol"]: row for row in rows("diff", *arguments)}


def significant(*arguments):
    return {row["symbol"] for row in rows("diff", *arguments) if row["significant"]}


def test_one_function_made_faster_is_the_one_change():
    before = stacks("a", {"main;parse": 6000, "main;check": 3000, "main;store": 1000, "main;log": 12})
    after = stacks("b", {"main;parse": 1500, "main;check": 3090, "main;store": 960, "main;log": 21})
    equal(pick(rows("diff", before, after), "symbol", "before", "after", "delta", "significant"),
          [("parse", 6000, 1500, -4500, True), ("check", 3000, 3090, 90, False), ("store", 1000, 960, -40, False),
           ("log", 12, 21, 9, False), ("main", 0, 0, 0, False)])
    equal(pick([changes(before, after)["main"]], "total_before", "total_after"), [(10012, 5571)])
    # Only on request do the others rise.
    assert changes(before, after, "--shares")["check"]["delta_share"] > 0.25
    equal(significant(before, before), set())


def test_shares_forgive_a_longer_run():
    costs = {"main;a": 5000, "main;b": 3000, "main;c": 2000}
    before, after = stacks("a", costs), stacks("b", {stack: 3 * cost for stack, cost in costs.items()})
    equal((significant(before, after), significant(before, after, "--shares")), ({"a", "b", "c"}, set()))


def test_vanished_and_new_functions():
    table = rows("diff", stacks("a", {"main;old": 400, "main;same": 500}), stacks("b", {"main;new": 90, "main;same": 500}))
    equal(pick(table[:2], "symbol", "before", "after", "significant"), [("old", 400, 0, True), ("new", 0, 90, True)])


def test_clones_match():
    names = {"f.isra.0": "f", "g": "g.constprop.1.isra.0", "h.llvm.1234567": "h.llvm.89", "k(int) [clone .part.0] [clone .cold]": "k(int)",
             "m::n::h0123456789abcdef": "m::n::hfedcba9876543210", "p;p.part.0": "p", "q.lto_priv.0": "q;q.cold", "Array.clone": "Array.clone"}
    before, after = (stacks(name, {"main;" + stack: 500 for stack in side}) for name, side in (("a", names), ("b", names.values())))
    equal({symbol: row["delta"] for symbol, row in changes(before, after).items()},
          dict.fromkeys(["main", "f", "g", "h", "k(int)", "m::n", "p", "q", "Array.clone"], 0))
    equal(pick(rows("diff", before, after, "--focus=g.constprop.1.isra.0"), "symbol", "before", "after"), [("g", 500, 500)])


def test_binaries_match_though_renamed_and_namesakes_stay_apart():
    before = script("a", [(100, MS, "init", "/v1/app-1"), (50, MS, "work", "/v1/app-1"), (30, MS, "init", "/lib/libz.so.1.2"),
                          (20, MS, "inflate", "/lib/libz.so.1.2"), (10, MS, "moved", "/v1/app-1")])
    after = script("b", [(30, MS, "init", "/lib/libz.so.1.3"), (20, MS, "inflate", "/lib/libz.so.1.3"), (100, MS, "init", "/v2/app-2"),
                         (50, MS, "work", "/v2/app-2"), (10, MS, "moved", "/lib/libnew.so")])
    equal(pick(rows("diff", before, after), "symbol", "dso", "delta"),
          [("init", "/v2/app-2", 0), ("work", "/v2/app-2", 0), ("init", "/lib/libz.so.1.3", 0), ("inflate", "/lib/libz.so.1.3", 0),
           ("moved", "/lib/libnew.so", 0)])


def test_noise_follows_the_samples_and_not_the_periods():
    before = script("a", [(3, 100 * MS, "rare", "/app"), (400, MS, "busy", "/app")])
    after = script("b", [(6, 100 * MS, "rare", "/app"), (200, MS, "busy", "/app")])
    equal(significant(before, after), {"busy"})
    # Folded stacks may be weighed in nanoseconds too.
    equal(significant(stacks("a", {"x": 7 * MS, "y": 3 * MS, "z": 400 * MS}), stacks("b", {"x": 13 * MS, "y": MS, "z": 200 * MS})), {"z"})


def test_events_must_measure_the_same():
    clock, cycles = script("a", [(9, MS, "f", "/app")]), script("b", [(9, 5, "f", "/app")], "cycles:P")
    assert "Only their shares" in run("diff", clock, cycles, status=1).stderr
    equal(changes(clock, cycles, "--shares")["f"]["delta_share"], 0)
    equal(changes(script("c", [(9, 5, "f", "/app")], "cpu/cycles/u"), cycles)["f"]["before"], 45)
    equal(changes(script("d", [(9, MS, "f", "/app")], "task-clock:u"), clock)["f"]["before"], 9 * MS)
    run("diff", DATA / "stat-plain.data", clock, status=1)
    run("diff", clock, DATA / "stat-plain.data", status=1)
    run("diff", clock, status=2)
    assert "missing" in run("diff", "missing", clock, status=1).stderr


def test_a_thread_is_compared_with_its_counterpart():
    before = script("a", [(5, MS, "f", "/app", "app", 10), (7, MS, "f", "/app", "worker", 11), (9, MS, "f", "/app", "worker", 12)])
    after = script("b", [(6, MS, "f", "/app", "app2", 50), (8, MS, "f", "/app", "worker", 51), (10, MS, "f", "/app", "worker", 52)])
    equal([changes(before, after, f"--tid={tid}")["f"]["before"] for tid in (50, 51, 52)], [5 * MS, 7 * MS, 9 * MS])


def test_two_ranges_of_one_file():
    path = [DATA / "fp.data", f"--sysroot={DATA / 'sysroot'}"]
    table = rows("diff", *path, "--baseline-time=0,1", "--time=1,2")
    for key, time in (("before", "0,1"), ("after", "1,2")):
        equal({(row["symbol"], row["dso"], row[key]) for row in table if row[key] > 0},
              {row for row in pick(rows("report", *path, f"--time={time}"), "symbol", "dso", "self") if row[2] > 0})
    equal([abs(row["delta"]) for row in table], sorted((abs(row["delta"]) for row in table), reverse=True))


def test_counters():
    before, after = DATA / "stat-plain.data", DATA / "stat-interval-per-cpu.data"
    table = {row["event"]: row for row in rows("diff", before, after)}
    for path, key in ((before, "before"), (after, "after")):
        equal({event: row[key] for event, row in table.items() if row[key] is not None},
              {row["event"]: row["count"] for row in rows("stat", path) if row["count"] is not None})
    equal(pick([table["page-faults"], table["cycles"]], "delta", "significant"), [(1288, True), (None, False)])
    assert not any(pick(rows("diff", before, before), "significant"))
    equal(pick(rows("diff", before, after, "--event=page-faults"), "event"), ["page-faults"])


def record(name, *flags):
    tool("gcc", "-fno-omit-frame-pointer", "-Wl,--build-id", *flags, "-o", name, STAGES)
    tool("perf", "record", "--no-buildid-cache", "-e", "cpu-clock:u", "-F", "2999", "-g", "-o", name + ".data", "./" + name)
    return name + ".data"


def test_a_real_fix_across_a_rebuild():
    before, after = record("old", "-O2", "-g"), record("new", "-O1", "-DPARSE_ROUNDS=1")
    table = rows("diff", before, after)
    assert table[0]["symbol"] == "parse" and table[0]["significant"] and table[0]["delta"] < 0, table[0]
    for row in table:
        assert row["symbol"] not in ("load", "parse", "check", "store") or min(row["before"], row["after"]) > 0, row

    # Without the old build there are no names to match, so the program compares as a whole.
    os.remove("old")
    own = [row for row in rows("diff", before, after) if (row["dso"] or "").endswith(("/old", "/new"))]
    assert len(own) == 1 and own[0]["before"] > own[0]["after"] > 0, own
    assert "old.data" in run("diff", before, after).stderr


def test_inlined_functions_count_only_if_both_builds_show_them():
    for name, flags in (("old", ["-g"]), ("new", [])):
        tool("gcc", "-O2", "-DROUNDS=10000000", *flags, "-o", name, ROOT / "tests/programs/workload.c")
        tool("perf", "record", "--no-buildid-cache", "-e", "cpu-clock:u", "-F", "2999", "-o", name + ".data", "./" + name)
    assert changes("old.data", "old.data")["inner"]["before"] > 0
    table = changes("old.data", "new.data")
    assert "inner" not in table and min(table["leaf"]["before"], table["leaf"]["after"]) > 0, table
