"""Thread states, waits and wakers, on schedules that are written out here and on real ones."""
import re

from cli import *
from perf_writer import *
from trace_writer import *

STATES = ("running_ns", "runnable_ns", "sleeping_ns", "blocked_ns", "unknown_ns")
NAMES = {0: "<idle>", 1: "client", 2: "journal", 3: "other"}
MS = 1000000


class Text:
    """The tracefs `trace` file. Times are milliseconds after the first second."""

    def __init__(self):
        self.lines = []

    def event(self, ms, tid, text, cpu=0, flags="d..2.", stack=()):
        head = f"{NAMES[tid]:>16}-{tid:<7} [{cpu:03}] {flags} {1 + ms / 1000:.6f}: "
        self.lines.append(head + text)
        if stack:
            self.lines += [head + "<stack trace>", *(f" => {name}" for name in stack)]
        return self

    def switch(self, ms, prev, state, next, **more):
        return self.event(ms, prev, f"sched_switch: prev_comm={NAMES[prev]} prev_pid={prev} prev_prio=120 prev_state={state} "
                          f"==> next_comm={NAMES[next]} next_pid={next} next_prio=120", **more)

    def wake(self, ms, waker, tid, name="waking", target=0, **more):
        return self.event(ms, waker, f"sched_{name}: comm={NAMES[tid]} pid={tid} prio=120 target_cpu={target:03}", **more)

    def save(self):
        return save("\n".join(self.lines) + "\n")


def threads(path, *args):
    return {row["tid"]: row for row in rows("sched", path, *args)}


def states(row):
    return [row[key] / MS for key in STATES]


def symbols(stack):
    return [frame["symbol"] for frame in stack or ()]


def mutex_story():
    return (Text().switch(0, 0, "R", 1).switch(0, 0, "R", 2, cpu=1)
            .switch(10, 1, "S", 0, stack=["__schedule", "futex_wait"])
            .wake(49, 2, 1, cpu=1, stack=["trace_event_raw_event_sched_wakeup_template", "try_to_wake_up", "futex_wake"])
            .wake(49.5, 2, 1, "wakeup", cpu=1).switch(51, 0, "R", 1)
            .switch(60, 1, "R+", 3, stack=["preempt_schedule", "compute"]).switch(65, 3, "D", 0)
            .switch(67, 2, "Z", 1, cpu=1).switch(70, 1, "D", 0, cpu=1, stack=["io_schedule"]).event(100, 0, "cpu_idle: state=1 cpu_id=0"))


def test_states_waits_and_latencies():
    path = mutex_story().save()
    client, journal = threads(path)[1], threads(path)[2]
    equal(states(client), [22, 9, 39, 30, 0])
    equal(pick([client], "switches", "preemptions", "migrations", "latencies", "mean_latency_ns", "max_latency_ns", "max_latency_start_ns"),
          [(3, 1, 1, 2, 4.5 * MS, 7 * MS, 1060 * MS)])
    equal(threads(path, "--wake-ups-only")[1]["max_latency_ns"], 2 * MS)
    equal((states(journal), journal["lifetime_ns"], journal["switches"], journal["max_latency_ns"]), ([67, 0, 0, 0, 0], 67 * MS, 1, None))
    equal(states(threads(path)[3]), [5, 0, 0, 35, 60])

    waits = rows("waits", path)
    equal(pick(waits, "comm", "duration_ns", "state", "is_cut", "waker_tid", "waker_comm", "latency_ns"),
          [("client", 39 * MS, "sleeping", False, 2, "journal", 2 * MS), ("other", 35 * MS, "blocked", True, None, None, None),
           ("client", 30 * MS, "blocked", True, None, None, None)])
    equal((symbols(waits[0]["stack"]), symbols(waits[0]["waker_stack"])), (["__schedule", "futex_wait"], ["try_to_wake_up", "futex_wake"]))
    equal(folded(path, "--weight=off-cpu", "--tid=1"),
          {"client;futex_wait;__schedule": 41 * MS, "client;compute;preempt_schedule": 7 * MS, "client;io_schedule": 30 * MS})
    equal(sum(folded(path, "--weight=wall", "--tid=1").values()), 100 * MS)


def test_selection_cuts_the_periods():
    path = mutex_story().save()
    equal(states(threads(path, "--time=0.020,0.055")[1]), [4, 2, 29, 0, 0])
    equal(states(threads(path, "--cpu=1")[1]), [3, 7, 0, 30, 0])
    equal(folded(path, "--weight=off-cpu", "--time=0.020,0.030"), {"client;futex_wait;__schedule": 10 * MS})
    equal(pick(rows("waits", path, "--by=stack", "--time=0.020,0.030"), "sleeper", "waker", "total_ns"),
          [("client in futex_wait", "journal from futex_wake", 10 * MS)])


def test_groups_read_differently():
    text = Text().switch(0, 0, "R", 1).switch(0, 0, "R", 2, cpu=1)
    for i, (callers, is_woken) in enumerate(((["load"], True), (["load"], False), (["load"], True), (["save"], False),
                                             (["walk", "walk"], True), (["walk"], True))):
        text.switch(10 * i + 1, 1, "S", 0, stack=["__schedule", "futex_wait", *callers, "entry"])
        if is_woken:
            text.wake(10 * i + 9 - i, 2, 1, cpu=1)
        text.switch(10 * i + 9 - i, 0, "R", 1)
    text.switch(60, 1, "S", 0, stack=["__schedule", "futex_wait", "save", "entry"]).event(70, 0, "cpu_idle: state=1 cpu_id=0")
    equal(pick([row for row in rows("waits", text.save(), "--by=stack") if not row["is_part"]], "sleeper", "waker"),
          [("client in futex_wait, via load", "mostly journal"), ("client in futex_wait, via save", "not recorded"),
           ("client in futex_wait, via walk (stack 1)", "journal"), ("client in futex_wait, via walk (stack 2)", "journal")])


def test_sleeps_are_sized_by_time():
    text = Text().switch(0, 0, "R", 1)
    for i in range(1000):
        text.switch(i + 0.5, 1, "S", 0, stack=["nap"]).switch(i + 0.6, 0, "R", 1)
    text.switch(1000, 1, "S", 0, stack=["hibernate"]).switch(3000, 0, "R", 1)
    equal(folded(text.save(), "--weight=off-cpu"), {"client;nap": 100 * MS, "client;hibernate": 2000 * MS})


def test_idle_kernel_threads_can_be_left_out():
    path = (Text().switch(0, 0, "R", 1).switch(10, 1, "S", 3, stack=["futex_wait"]).switch(20, 3, "I", 0, stack=["worker_thread"])
            .switch(40, 0, "R", 1).switch(90, 1, "R", 3).save())
    equal(folded(path, "--weight=off-cpu"), {"client;futex_wait": 30 * MS, "other;worker_thread": 70 * MS})
    equal(folded(path, "--weight=off-cpu", "--no-idle"), {"client;futex_wait": 30 * MS})
    equal(pick(rows("waits", path, "--no-idle"), "comm"), ["client"])
    equal(pick(rows("waits", path, "--no-idle", "--by=stack"), "total_ns"), [30 * MS])
    equal(pick(rows("report", path, "--weight=off-cpu"), "symbol", "self"), [("worker_thread", 70 * MS), ("futex_wait", 30 * MS)])


def test_percentile_and_histogram():
    text = Text()
    for i in range(1, 201):
        text.wake(i, 0, 1).switch(i + i / 1000, 0, "R", 1).switch(i + 0.5, 1, "S", 0)
    client = threads(text.save())[1]
    equal(pick([client], "latencies", "mean_latency_ns", "p99_latency_ns", "max_latency_ns"), [(200, 100500, 198000, 200000)])
    equal(pick(client["latency_histogram"], "from_ns", "count"), [(1000 << n, 1 << n) for n in range(7)] + [(128000, 73)])


def test_interrupts_are_not_blamed_on_the_task_that_they_land_on():
    def waker(*before, **more):
        text = Text().switch(0, 1, "S", 3)
        for line in before:
            text.event(4, 3, line, flags="")
        wait, = rows("waits", text.wake(5, 3, 1, **more).switch(6, 3, "R", 1).save())
        return wait["waker_kind"], wait["waker_tid"], wait["waker_interrupt"], symbols(wait["waker_stack"])

    equal(waker(), ("task", 3, None, []))
    equal(waker(flags="d.h3."), ("interrupt", None, None, []))
    equal(waker("softirq_entry: vec=3 [action=NET_RX]", flags="d.s3."), ("softirq", None, "NET_RX", []))
    equal(waker("softirq_entry: vec=3 [action=NET_RX]", "irq_handler_entry: irq=9 name=nvme0 q1", flags=""), ("interrupt", None, "nvme0 q1", []))
    equal(waker("irq_handler_entry: irq=9 name=nvme0", "irq_handler_exit: irq=9 ret=handled", flags=""), ("task", 3, None, []))
    equal(waker(flags="", stack=["hrtimer_wakeup", "asm_sysvec_apic_timer_interrupt", "bystander"]),
          ("interrupt", None, "timer", ["hrtimer_wakeup", "asm_sysvec_apic_timer_interrupt"]))


def test_interrupt_that_may_only_have_delivered_the_wake_up():
    text = Text().switch(0, 1, "S", 0).wake(5, 0, 1, "wakeup", flags="dNh2.").switch(6, 0, "R", 1)
    equal(pick(rows("waits", text.save()), "duration_ns", "waker_kind"), [(5 * MS, None)])


def test_wake_up_that_overtakes_its_switch():
    text = Text().switch(0, 0, "R", 1).switch(0, 0, "R", 2, cpu=1).wake(9.9, 2, 1, cpu=1).switch(10, 1, "S", 0).switch(13, 0, "R", 1)
    equal(states(threads(text.save())[1]), [10, 3, 0, 0, 0])
    for back, expected in ((13, [10, 3, 0, 0, 0]), (50, [10, 0, 40, 0, 0])):
        stalled = Text().switch(0, 0, "R", 1).switch(0, 0, "R", 2, cpu=1).wake(3, 2, 1, cpu=1).switch(10, 1, "S", 0).switch(back, 0, "R", 1)
        equal(states(threads(stalled.save())[1]), expected)


def test_switches_of_one_process_only():
    text = Text()
    for start in range(0, 800, 100):
        text.wake(start, 1, 3).switch(start + 0.25, 1, "S", 0 if start % 200 else 3)
    found = threads(text.save())
    equal(states(found[1]), [2, 0, 0, 0, 698.25])
    equal(states(found[3]), [0, 0, 0, 0, 700.25])
    assert "but not when they returned" in run("sched", "recording").stderr


def test_threads_that_a_filter_only_glimpses():
    text = Text()
    for start in range(0, 400, 100):
        text.switch(start, 3, "S", 1).switch(start + 1, 1, "S", 0)
    found = threads(text.save())
    equal((states(found[1]), states(found[3])), ([4, 0, 297, 0, 0], [0, 0, 0, 0, 301]))


def test_bystanders_among_many_switches():
    text = Text()
    for ms in range(400):
        text.switch(ms, 3 if ms % 40 == 0 else 0, "R", 1).event(ms + 0.1, 1, "sys_enter: NR 0 (0)").switch(ms + 0.5, 1, "S", 2 if ms == 9 else 0)
        if ms == 9:
            text.switch(9.7, 2, "D", 1).switch(9.8, 1, "S", 0)
    found = threads(text.save())
    equal([states(found[tid])[:4] for tid in (2, 3)], [[0, 0, 0, 0]] * 2)
    equal(found[1]["unknown_ns"], 0)


def test_woken_threads_that_a_filter_never_shows_running():
    text = Text().switch(0, 0, "R", 1).wake(1, 1, 2).wake(2, 1, 3).switch(300, 1, "S", 0)
    equal([states(row) for row in rows("sched", text.save())], [[300, 0, 0, 0, 0], [0, 0, 0, 0, 300], [0, 0, 0, 0, 300]])


def test_nothing_runs_or_sleeps_through_lost_events():
    text = Text().switch(0, 2, "S", 1).switch(0, 3, "S", 0, cpu=1).event(5, 1, "print: still here")
    text.lines.append("CPU:0 [LOST 99 EVENTS]")
    found = threads(text.event(50, 1, "print: back").switch(52, 1, "S", 2).switch(60, 0, "R", 3, cpu=1).save())
    equal([states(found[tid]) for tid in (1, 2, 3)], [[7, 0, 8, 0, 45], [0, 0, 5, 0, 55], [0, 0, 60, 0, 0]])


def test_tid_that_is_used_again():
    text = Text().switch(0, 0, "R", 1).switch(5, 1, "X", 2).wake(20, 2, 1, "wakeup_new").switch(21, 2, "S", 1).switch(30, 1, "X", 0)
    equal([states(row) for row in rows("sched", text.save(), "--tid=1")], [[9, 1, 0, 0, 0], [5, 0, 0, 0, 0]])


def test_processes_are_learned_from_new_tasks():
    text = Text().switch(0, 0, "R", 1).event(1, 1, "sched_process_exec: filename=/a pid=1 old_pid=1")
    text.event(2, 1, "task_newtask: pid=2 comm=client clone_flags=3d0f00 oom_score_adj=0")
    text.event(3, 1, "task_newtask: pid=3 comm=client clone_flags=1200000 oom_score_adj=0").switch(4, 1, "S", 2).switch(5, 2, "S", 3)
    equal({tid: row["pid"] for tid, row in threads(text.save()).items()}, {1: 1, 2: 1, 3: 3})


def test_state_bits_and_layout_come_from_the_file():
    fields = [("long prev_state", 8, 8), ("char next_comm[16]", 16, 16), ("int next_pid", 32, 4), ("int prev_pid", 36, 4), ("char prev_comm[16]", 40, 16)]
    letters = ", ".join(f'{{ {1 << bit}, "{letter}" }}' for bit, letter in enumerate("SDTtZXxKWPN"))
    wording = f'"prev_state=%s%s ==>", REC->prev_state & 4095 ? __print_flags(REC->prev_state & 4095, "|", {letters}) : "R", REC->prev_state & 4096 ? "+" : ""'
    for order in "<>":
        t = Trace(order)
        t.formats.append(("sched_switch", 9, fields, wording))

        def switch(prev, state, next):
            return t.event(MS, 9, t.pack("q16sii16s", state, b"next", next, prev, b"prev"), prev)

        events = [switch(0, 0, 1)]
        for state in (0x100, 0x82, 0x402, 0x1000):
            events += [switch(1, state, 0), switch(0, 0, 1)]
        path = save(t.v6(t.page(1, *events, switch(1, 0x40, 0), t.tick(MS))))
        equal(pick(rows("waits", path), "kernel_state", "state"), [("I", "sleeping"), ("D", "blocked"), ("I", "sleeping")])
        equal(states(threads(path)[1]), [5, 1, 2, 1, 0])


def test_switch_records_with_stacks_from_the_software_event():
    p = Perf().attr([1], config=3, flags=[26], name="context-switches").comm("client").mmap("/a", 0x1000, 0x1000)
    OUT, PREEMPTED = 0x2000, 0x4000
    p.notice(14, b"", 10 * MS, 0).sample(12 * MS - 5, chain=[USER, 0x1000]).notice(14, b"", 12 * MS, OUT).notice(14, b"", 52 * MS, 0)
    p.notice(14, b"", 53 * MS, OUT | PREEMPTED).notice(14, b"", 56 * MS, 0, cpu=1).notice(4, p.pack("iiiiQ", 1, 1, 1, 1, 60 * MS), 60 * MS, cpu=1)
    client = threads(p.save())[1]
    equal((states(client), client["migrations"]), ([7, 3, 40, 0, 0], 1))
    equal(folded("perf.data", "--weight=off-cpu"), {"client;[a]": 40 * MS, "client": 3 * MS})


def test_switches_are_no_samples_of_the_kernel():
    equal(sum(pick(info(DATA / "two-ways.data")["binaries"], "samples")), 266)


def test_recording_without_switches_is_refused():
    for command in (["sched"], ["waits"], ["folded", "--weight=off-cpu"]):
        assert "no context switches" in run(*command, DATA / "fp.data", status=1).stderr


def test_states_add_up_to_each_lifetime():
    own = SHARED / "corpus/own"
    paths = [DATA / "sched.dat", DATA / "switch-events-system.data", EXAMPLES / "indexer-scheduler.trace.dat",
             *own.glob("ftrace/[as]*-sched.dat"), *own.glob("ftrace/lost.dat"), *own.glob("perf/*-sched*.data")]
    for path in paths:
        table = rows("sched", path)
        assert sum(row["running_ns"] > 0 for row in table) > 5
        equal([sum(row[key] for key in STATES) for row in table], pick(table, "lifetime_ns"))


def assert_alike(first, second, tolerance_ns):
    first, second = threads(*first), threads(*second)
    assert len(first) > 10
    equal(first.keys(), second.keys())
    for tid, row in first.items():
        equal(pick([row], "tid", "switches", "migrations", "latencies"), pick([second[tid]], "tid", "switches", "migrations", "latencies"))
        assert all(abs(row[key] - second[tid][key]) <= tolerance_ns * (row["switches"] + 1) for key in STATES), (row, second[tid])


def wakers(*args):
    return pick(sorted(rows("waits", *args), key=lambda row: (row["tid"], row["start_ns"])), "tid", "state", "waker_kind", "waker_tid", "waker_interrupt")


def test_trace_and_its_text_agree():
    assert_alike([DATA / "sched.dat"], [DATA / "sched.txt.gz"], 2000)
    equal(wakers(DATA / "sched.dat"), wakers(DATA / "sched.txt.gz"))


def test_trace_and_its_report_agree():
    assert_alike([DATA / "sched.dat"], [save(tool("trace-cmd", "report", "-t", DATA / "sched.dat"))], 0)


def test_perf_data_and_its_script_agree():
    for name in ("pipe-tracepoints.data", "switch-events-system.data"):
        script = tool("perf", "script", "--ns", "--show-switch-events", "--show-task-events", "-i", DATA / name)
        assert_alike([DATA / name], [save(script)], 0)


def test_one_switch_from_two_files():
    """The same run, recorded for its own tasks by perf and for the whole system by ftrace."""
    alone = threads(DATA / "two-ways.dat")
    for found in (threads(DATA / "two-ways.data"), threads(DATA / "two-ways.data", f"--with={DATA / 'two-ways.dat'}")):
        parsers = [row for row in found.values() if row["comm"] == "parser"]
        equal(len(parsers), 2)
        for row in parsers:
            assert abs(row["switches"] - alone[row["tid"]]["switches"]) <= 1 and row["unknown_ns"] == 0, row
            assert abs(row["sleeping_ns"] / alone[row["tid"]]["sleeping_ns"] - 1) < 0.05, row


def compare_with_perf_sched(path):
    """perf 6.1 ignores sched_waking, though `perf sched record` prefers it, so it gets the event under the other name.
    It also takes a preempted thread (R+) for a sleeping one, and misses those delays, as it does those whose
    wake-up overtook the switch. Where a thread's first switch has no wake-up, it counts a delay of nothing."""
    save(path.read_bytes().replace(b"sched_waking", b"sched_wakeup"), "perf.data")
    found, woken = threads(path), threads(path, "--wake-ups-only")
    expected = re.findall(r":(\d+) +\|.*?\| +(\d+) \| avg: *([\d.]+) ms \| max: *([\d.]+) ms \| max start: *([\d.]+)", tool("perf", "sched", "latency", "-p"))
    expected = [line for line in expected if float(line[3]) > 0]
    assert len(expected) > 10
    for tid, count, mean, longest, start in expected:
        row, low = found[int(tid)], woken[int(tid)]
        assert (low["max_latency_ns"] or 0) / MS - 0.001 < float(longest) < row["max_latency_ns"] / MS + 0.001, (row, longest)
        assert low["latencies"] * 0.9 - 1 <= int(count) <= row["latencies"] + 1, (row, count)
        if row["preemptions"] == 0 and row["latencies"] <= int(count):
            assert abs(row["max_latency_start_ns"] / 1e9 - float(start)) < 2e-6, (row, start)
            assert abs(row["mean_latency_ns"] / MS * row["latencies"] / int(count) - float(mean)) < 0.001, (row, mean)


def test_latencies_agree_with_perf():
    own = SHARED / "corpus/own/perf"
    for path in (DATA / "timechart.data", *own.glob("sched.data"), *own.glob("system-sched-stacks.data"), *own.glob("armv7l-sched.data")):
        compare_with_perf_sched(path)


def test_flame_graph_of_traced_calls():
    text = """\
 1.000000 |   0)  ping-488  |               |  write() {
 1.000010 |   0)  ping-488  |   5.000 us    |    lock();
 1.000020 |   0)  ping-488  |               |    copy() {
 1.000030 |   0)  ping-488  |   2.000 us    |      check();
 1.000050 |   0)  ping-488  | + 30.000 us   |    }
 1.000100 |   0)  ping-488  | ! 100.000 us  |  }
"""
    equal(folded(save(text)), {"ping;write": 65000, "ping;write;lock": 5000, "ping;write;copy": 28000, "ping;write;copy;check": 2000})
    equal(pick(rows("report", save(text)), "symbol", "self", "total")[0], ("write", 65000, 100000))
