"""A trace gives the same whether other cores digest its events or they are delivered one by one."""
import random

from cli import *
from trace_writer import Trace, KERNEL_STACK, TICK

NAMED = [("char comm[16]", 8, 16), ("int pid", 24, 4)]
EVENTS = {
    "sched_switch": [("char prev_comm[16]", 8, 16), ("int prev_pid", 24, 4), ("long prev_state", 32, 8),
                     ("char next_comm[16]", 40, 16), ("int next_pid", 56, 4)],
    "sched_waking": NAMED + [("int target_cpu", 28, 4)],
    "sched_wakeup": NAMED + [("int target_cpu", 28, 4)],
    "sched_stat_runtime": NAMED + [("long runtime", 32, 8)],
    "sched_migrate_task": NAMED,
    "sched_process_fork": [("char child_comm[16]", 8, 16), ("int child_pid", 24, 4)],
    "sched_process_exit": NAMED,
    "sys_enter": [("long id", 8, 8)],
    "sys_exit": [("long id", 8, 8)],
    "sys_enter_read": [],
    "softirq_entry": [("int vec", 8, 4)],
    "softirq_exit": [("int vec", 8, 4)],
    "irq_handler_entry": [("int irq", 8, 4), ("char name[8]", 12, 8)],
    "irq_handler_exit": [("int irq", 8, 4)],
    "hrtimer_expire_entry": [],
    "hrtimer_expire_exit": [],
    "cpu_idle": [("int state", 8, 4), ("int cpu_id", 12, 4)],
    "cpu_frequency": [("int state", 8, 4), ("int cpu_id", 12, 4)],
    "print": [("char buf[16]", 8, 16)],
    "funcgraph_entry": [("long func", 8, 8), ("int depth", 16, 4)],
    "funcgraph_exit": [("long func", 8, 8), ("int depth", 16, 4)],
    "kmalloc": [("long call_site", 8, 8), ("long ptr", 16, 8), ("long bytes_req", 24, 8), ("long bytes_alloc", 32, 8)],
    "kfree": [("long ptr", 8, 8)],
}
IDS = {name: id for id, name in enumerate(EVENTS, 10)}
MARKERS = [b"B|1|draw", b"B|1|lay out", b"E|1", b"E|1", b"S|1|load|4", b"F|1|load|4", b"C|1|level|3", b"hello"]
COMMANDS = [["sched", "--format=csv"], ["waits", "--format=csv"], ["export", "--to=trace-json", "-o", "/dev/stdout"], ["kmem", "--format=csv"]]


class Machine:
    """Threads that run, wake each other and are interrupted. With the odds of @mishap, an event is followed by one that
    no spell can have, or by something that the trace does not tell."""

    def __init__(self, seed, mishap, n_cpus=3, n_threads=12, leaves_out=()):
        self.t, self.chance, self.mishap, self.leaves_out = Trace(), random.Random(seed), mishap, leaves_out
        self.t.formats = [(name, IDS[name], fields, '""') for name, fields in EVENTS.items()]
        self.names = {tid: b"t%d" % tid for tid in [0, *range(100, 100 + n_threads)]}
        self.running, self.events, self.time = [0] * n_cpus, [[] for _ in range(n_cpus)], 10**12

    def add(self, cpu, name, layout="", *values, flags=0):
        self.time += self.chance.choice([0, 1000, 30_000])
        if name not in self.leaves_out:
            self.events[cpu].append((self.time, IDS.get(name, TICK), self.t.pack(layout, *values), self.running[cpu], flags))

    def switch(self, cpu, following, state):
        previous = self.running[cpu]
        self.add(cpu, "sched_switch", "16siiq16si", self.names[previous], previous, 0, state, self.names[following], following)
        self.running[cpu] = following

    def step(self, cpu):
        pick, own = self.chance.choice, self.running[cpu]
        other = pick(list(self.names))
        vacant = pick([tid for tid in self.names if tid not in self.running] + [0] * (own != 0))
        pick([
            *[lambda: self.switch(cpu, vacant, pick([0, 1, 1, 2]))] * 3,
            lambda: self.add(cpu, "sched_waking", "16sii", self.names[other], other, cpu, flags=pick([0, 0, 8, 16])),
            lambda: self.add(cpu, pick(["sched_waking", "sched_wakeup"]), "16sii", self.names[vacant], vacant, 0, flags=pick([0, 8, 16])),
            lambda: self.add(cpu, "sched_stat_runtime", "16siiq", self.names[tid := pick([own, other])], tid, 0, 5000),
            lambda: self.add(cpu, "sched_migrate_task", "16si", self.names[other], other),
            *[lambda: self.add(cpu, pick(["sys_enter", "sys_exit"]), "q", pick([0, 1, 60, 600]))] * 2,
            lambda: self.add(cpu, pick(["sys_enter_read", "hrtimer_expire_entry", "hrtimer_expire_exit", "tick"]), "q", 0),
            lambda: self.add(cpu, pick(["softirq_entry", "softirq_exit"]), "i", pick([1, 3, 77])),
            lambda: self.add(cpu, pick(["irq_handler_entry", "irq_handler_exit"]), "i8s", 9, pick([b"disk", b"net", b""])),
            lambda: self.add(cpu, pick(["cpu_idle", "cpu_idle", "cpu_frequency"]), "ii", pick([1, 2, -1]), pick([cpu, cpu, 0, -1])),
            lambda: self.add(cpu, "print", "16s", pick(MARKERS)),
            lambda: self.add(cpu, pick(["funcgraph_entry", "funcgraph_exit"]), "qi", pick([0x1000, 0x2000]), pick([0, 1, 2])),
            lambda: self.add(cpu, pick(["kmalloc", "kfree"]), "4q", *(pick(range(0x1010, 0x1030)) for _ in range(2)), 20, 32),
        ])()
        if self.chance.random() < self.mishap:
            self.suffer(cpu, pick(["fork", "exit", "rename", "unseen", "twice", "clock", "loss"]), own, other, vacant)

    def suffer(self, cpu, mishap, own, other, vacant):
        if mishap == "fork":
            child = self.chance.randrange(100, 140)
            self.add(cpu, "sched_process_fork", "16si", self.names.setdefault(child, b"child"), child)
        elif mishap == "exit":
            self.add(cpu, "sched_process_exit", "16si", self.names[own], own)
            self.switch(cpu, vacant, 16)
        elif mishap == "rename":
            self.names[other] = self.chance.choice([b"even", b"odd", b"caf\xc3"])
        elif mishap == "unseen":
            self.running[cpu] = vacant
        elif mishap == "twice":
            self.switch(cpu, other, 1)
        elif mishap == "clock":
            self.time -= 3 * 10**6
        else:
            self.events[cpu].append(None)

    def pages(self, events, has_stacks):
        entries, stamp, last, lost = [], None, 0, None
        for event in [*events, None]:
            if entries and (event is None or len(entries) == 40 or not 0 <= event[0] - last < 2**27):
                yield self.t.page(stamp, *entries, lost=lost)
                entries, lost = [], None
            if event is None:
                lost = 5
                continue
            stamp, last = (stamp, last) if entries else (event[0], event[0])
            entries.append(self.t.event(event[0] - last, *event[1:]) + self.t.event(0, KERNEL_STACK, bytes(8), event[3]) * has_stacks)
            last = event[0]

    def save(self, n_steps):
        """An event that a stack follows is never digested, though the stack be empty. Returns that file second."""
        for _ in range(n_steps):
            self.step(self.chance.randrange(len(self.running)))
        return [save(self.t.v6(*(b"".join(self.pages(own, has_stacks)) for own in self.events)), f"stacks-{has_stacks}")
                for has_stacks in (False, True)]


def assert_same(machine, commands=COMMANDS, **options):
    path, slow = machine.save(16000)
    for command in commands:
        expected = run(*command, slow).stdout
        assert len(expected) > 1000, expected
        equal(run(*command, path, **options).stdout, expected)


def measure(data, **options):
    """The resources that reading a trace takes."""
    child = subprocess.Popen([CLI, "info", save(data)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    equal(child.returncode, 0)
    return usage


def test_calm_machine():
    assert_same(Machine(1, 0))


def test_mishaps_now_and_then():
    assert_same(Machine(2, 0.003))


def test_mishaps_all_the_time():
    assert_same(Machine(3, 0.05, n_cpus=2))


def test_trace_without_switches():
    assert_same(Machine(4, 0.001, leaves_out=["sched_switch"]), COMMANDS[2:])


def test_any_number_of_cores():
    for n_cores in (1, 5, 16):
        assert_same(Machine(n_cores, 0.003), COMMANDS[1:], env=with_cores(n_cores))


def test_marker_too_long_for_a_span():
    t = Trace(page_size=2 << 20)
    t.formats = [("print", 10, [("char buf[]", 8, 0)], '""')]
    page = lambda stamp: t.page(stamp, t.event(1, 10, b"x" * 2**20 + b"end\0"))
    events = json.loads(run(*COMMANDS[2], save(t.v6(b"".join(page(n * 10**9) for n in range(1, 6))))).stdout)["traceEvents"]
    equal([event["name"][-4:] for event in events if event.get("name", "").startswith("xxx")], ["xend"] * 5)


def test_event_that_names_a_task_twice():
    t = Trace()
    t.formats = [("task_rename", 10, [("int pid", 8, 4), ("char newcomm[16]", 12, 16), ("char comm[16]", 28, 16)], '""')]
    rename = lambda second: t.event(1, 10, t.pack("i16s16s", 7, b"old", second))
    pages = [[rename(b"old")] * 30] * 100 + [[t.tick(1)] * 30] * 800 + [[rename(b"new")]] + [[t.tick(1)] * 30] * 10
    path = save(t.v6(b"".join(t.page(n * 10**6, *entries) for n, entries in enumerate(pages, 1))))
    equal(pick(rows("report", path, "--by=comm", "--event=test:tick", env=with_cores(2)), "samples"), [24000, 300])


def test_memory_for_short_spells():
    t = Trace()
    def trace(*tids):
        events = [t.event(1, TICK, b"", tid) for tid in tids] * 160
        return t.v6(b"".join(t.page(n * 1000, *events) for n in range(1, 3000)))
    none, short = (measure(trace(tid, -5), env=with_cores(64)).ru_maxrss for tid in (-5, 7))
    assert short < 2 * none, (short, none)
