import math

from cli import *
from perf_writer import *

SECOND = 10**9


def test_scaling_is_per_cpu_and_round():
    perf = Perf().attr([1, 2], kind=0)
    perf.stat(1, 100, 10, 5, cpu=0).stat(2, 30, 10, 10, cpu=1).round(10).stat(1, 110, 20, 6, cpu=0).stat(2, 30, 20, 10, cpu=1).round(20)
    path = perf.stat(1, 9999, 30, 30, cpu=0).save()
    equal(pick(rows("stat", path), "event", "count", "running_ratio"), [("cycles", 330, 0.4)])
    equal(pick(rows("stat", path, "--by=cpu,interval"), "time_ns", "cpu", "count", "status"),
          [(10, 0, 200, "counted"), (10, 1, 30, "counted"), (20, 0, 100, "counted"), (20, 1, None, "not counted")])
    equal(pick(rows("stat", path, "--cpu=0", "--time=0.00000001,"), "count"), [100])


def test_unknown_id_is_reported():
    done = run("stat", Perf().attr([1]).stat(1, 5, 1, 1).stat(42, 7, 1, 1).stat(0, 7, 1, 1).round(1).save(), "--format=jsonl")
    equal(json.loads(done.stdout)["count"], 5)
    assert "1 counter reading with an unknown id" in done.stderr


def test_derived_figures():
    events = [(1, 1, 2 * SECOND), (0, 0, 6 * SECOND), (0, 1, 9 * SECOND), (0, 4, 1000), (0, 5, 20), (3, 2, 400), (3, 0x10002, 100),
              (0, 7, 3 * SECOND), (1, 2, 500), (0, 3, 8)]
    perf = Perf()
    for id, (kind, config, _) in enumerate(events, 1):
        perf.attr([id], kind, config)
    for id, (_, _, value) in enumerate(events, 1):
        perf.stat(id, value, 1, 1)
    equal(pick(rows("stat", perf.round(4 * SECOND).save()), "event", "metric", "metric_value"), [
        ("task-clock", "cpus_used", 0.5), ("cycles", "ghz", 3), ("instructions", "instructions_per_cycle", 1.5),
        ("branches", "per_second", 250), ("branch-misses", "miss_rate", 0.02), ("LLC-loads", "per_second", 100),
        ("LLC-load-misses", "miss_rate", 0.25), ("stalled-cycles-frontend", "stall_rate", 0.5), ("page-faults", "per_second", 125),
        ("cache-misses", "per_second", 2)])


def test_hybrid_cores_pair_with_their_own_kind():
    perf = Perf()
    for id, config in enumerate((4 << 32, 8 << 32, 8 << 32 | 1, 4 << 32 | 1), 1):
        perf.attr([id], 0, config)
    perf.stat(1, 100, 1, 1).stat(2, 10, 1, 1).stat(3, 5, 1, 1).stat(4, 300, 1, 1)
    equal(pick(rows("stat", perf.round(1).save()), "metric_value")[2:], [0.5, 3])


def test_multiplexed_as_perf_printed_it():
    row = rows("stat", DATA / "stat-aarch64-multiplexed.data", "--event=cycles")[0]
    assert abs(row["count"] - 1732225400) <= 1 and math.isclose(row["running_ratio"], 0.6901, abs_tol=5e-5), row


def test_units_threads_and_cores():
    table = rows("stat", DATA / "stat-per-thread.data", "--by=thread", "--event=task-clock")
    equal([(row["comm"], row["value"] and round(row["value"], 2), row["unit"]) for row in table],
          [("demo", None, "msec"), ("worker-0", 1827.56, "msec"), ("worker-1", 1831.85, "msec"), ("worker-2", 1843.77, "msec")])
    table = rows("stat", DATA / "stat-interval-per-cpu.data", "--by=core,interval", "--event=context-switches")
    equal(pick(table[:4], "socket", "core", "count"), [(0, 0, 49), (0, 1, 16), (0, 2, 21), (0, 3, 6)])


def test_not_supported():
    equal(pick(rows("stat", DATA / "stat-plain.data", "--event=cycles"), "status", "count"), [("not supported", None)])
    assert "emberline-cli stat" in run("report", DATA / "stat-plain.data", status=1).stderr
