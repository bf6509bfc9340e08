"""Files that are large enough to be read ahead on all cores."""
import collections
import heapq
import random
import re
import struct

from cli import *
from perf_writer import *
from trace_writer import Trace, KERNEL_STACK, TICK

N_SAMPLES = 12000
SCHEDULER = [("sched_switch", 10, [("char prev_comm[16]", 8, 16), ("int prev_pid", 24, 4), ("long prev_state", 32, 8),
                                   ("char next_comm[16]", 40, 16), ("int next_pid", 56, 4)], '""'),
             ("sched_waking", 11, [("char comm[16]", 8, 16), ("int pid", 24, 4), ("int target_cpu", 28, 4)], '""')]


def busy_recording(order="<", is_plain=True):
    """Returns the file, and each sample's time, period and binaries from the leaf out."""
    chance = random.Random(1)
    perf = Perf(order).attr([1], extra=RAW)
    for number in range(8):
        perf.mmap(f"/lib{number}", 0x10000 * (number + 1), 0x10000)

    # Raw data that looks like records leads astray whoever has to guess where one begins.
    decoy = bytes(4) + Perf(order).sample(1, tail=bytes(8)).data[16:] * 4
    expected = []
    for number in range(N_SAMPLES):
        time = 1000 + number % 3000 * 4 + number // 3000
        libraries = [chance.randrange(8) for _ in range(chance.randrange(1, 6))]
        addresses = [0x10000 * (library + 1) + 8 * chance.randrange(1, 3) for library in libraries]
        raw = decoy if chance.random() < 0.3 else bytes(4)
        perf.sample(time, addresses[0], [USER, *addresses], period=number + 1, tail=perf.pack("I", len(raw)) + raw)
        expected.append((time, number + 1, ["/late" if library == 0 and time > 7000 else f"/lib{library}" for library in libraries]))
        if number % 1000 == 999:
            perf.record(68) if is_plain else perf.record(78, perf.words(2, 1) + padded("renamed"))
    return perf.mmap("/late", 0x10000, 0x10000, time=7000), sorted(expected)


def samples(path):
    return [(row["time_ns"], row["period"], [frame["dso"] for frame in row["stack"]]) for row in rows("events", path, "--stack")]


def test_samples_are_as_written():
    for order, is_plain in (("<", True), (">", False)):
        perf, expected = busy_recording(order, is_plain)
        assert len(perf.data) > 2_000_000
        equal(samples(perf.save()), expected)

    weights = collections.Counter()
    for _, period, binaries in expected:
        weights[";".join(f"[{name[1:]}]" for name in reversed(binaries))] += period
    equal({stack.split(";", 1)[1]: weight for stack, weight in folded("perf.data").items()}, dict(weights))


def test_damage_costs_what_it_does_in_a_stream():
    data = busy_recording()[0].data
    for start in (700_416, 1_500_160):
        data[start:start + 4096] = bytes(4096)
    data = bytes(data[:-50_001])
    from_file, from_stream = rows("info", save(data)), rows("info", "-", input=data)
    assert N_SAMPLES - 500 < from_file[0]["samples"] < N_SAMPLES and from_file[0]["damaged"], from_file
    equal(pick(from_file, "samples", "damaged"), pick(from_stream, "samples", "damaged"))
    equal(folded("recording"), folded("-", input=data))


def busy_processes():
    """Processes that fork, run new programs and map over their code between samples of the same few chains. Returns the
    file and its folded stacks."""
    chance = random.Random(4)
    perf, expected = Perf().attr([1]), collections.Counter()
    chains = [[chance.randrange(1, 40) for _ in range(chance.randrange(1, 9))] for _ in range(300)]
    names, spaces = {}, {}

    def mmap(pid, time, first, n_pages):
        library = f"lib{chance.randrange(20)}"
        perf.mmap(f"/{library}", first << 12, n_pages << 12, pid=pid, time=time)
        spaces[pid] = {**spaces.get(pid, {}), **dict.fromkeys(range(first, first + n_pages), library)}

    def start(pid, time):
        names[pid] = f"program{chance.randrange(5)}"
        perf.comm(names[pid], pid, time=time, is_exec=True)
        mmap(pid, time, 1, 40)

    start(1, 1)
    for time in range(2, 40000):
        pid, dice = chance.randrange(max(len(names) - 3, 1), len(names) + 1), chance.random()
        if dice < 0.002:
            child = len(names) + 1
            perf.fork(child, pid, time)
            names[child], spaces[child] = names[pid], spaces[pid]
        elif dice < 0.003:
            start(pid, time)
        elif dice < 0.05:
            mmap(pid, time, chance.randrange(1, 40), chance.randrange(1, 3))
        else:
            addresses = [(page << 12) + 8 for page in chance.choice(chains)]
            perf.sample(time, addresses[0], [USER, *addresses], pid=pid, period=time)
            expected[";".join([names[pid], *(f"[{spaces[pid][address >> 12]}]" for address in reversed(addresses))])] += time
    return perf.save(), dict(expected)


def test_samples_see_the_mappings_of_their_moment():
    path, expected = busy_processes()
    for n_cores in (1, 2, 16):
        equal(folded(path, env=with_cores(n_cores)), expected)
    equal(folded("-", input=Path(path).read_bytes()), expected)


def long_spells(is_cut_up):
    """Stretches of samples in which a program starts, JIT code is replaced, a tid turns up in another process, and
    switches begin. With `is_cut_up`, mappings of no consequence keep the samples from making spells."""
    chance = random.Random(5)
    loads = [struct.pack("<IIQIIQQQQ", 0, 76, time, 7, 7, 0x90000, 0x90000, 16, time) + name + bytes(17) for time, name in ((10, b"old"), (12345, b"new"))]
    save(struct.pack("<IIIIIIQQ", 0x4a695444, 1, 40, 62, 0, 7, 0, 0) + b"".join(loads), "jit-7.dump")
    perf = Perf().attr([1], flags=[25], clock=1).attr([2], config=2, flags=[25], clock=1)
    perf.mmap("/run/jit-7.dump", 0x80000, 0x1000, pid=7)
    for pid in range(1, 8):
        perf.comm(f"program{pid}", pid).mmap(f"/lib{pid}", 0x1000, 0x1000, pid=pid)

    running = {cpu: cpu + 1 for cpu in range(3)}
    for time in range(100, 30000):
        cpu = chance.randrange(3)
        if chance.random() < 0.02:
            running[cpu] = chance.choice([pid for pid in range(1, 8) if pid not in running.values()])
        pid, mode = running[cpu], 1 if chance.random() < 0.5 else 2
        if time % 5000 == 1000:
            perf.comm("again", pid, time=time, is_exec=True).mmap("/again", 0x2000, 0x1000, pid=pid, time=time)
        elif time > 20000 and time % 500 < 3:
            perf.notice(14, b"", time, 0x2000, pid, cpu=cpu)
        else:
            address = 0x90004 if pid == 7 else chance.choice([0x1008, 0x2008])
            perf.sample(time, address if mode == 2 else KERNEL - 0x10000, [USER, address], chance.choice([1, 2]), pid,
                        2 if time == 17777 else pid, cpu, chance.randrange(1, 9), mode=mode)
        if is_cut_up and time % 4 == 0:
            perf.mmap("/idle", 0x1000, 0x1000, pid=99, time=time)
    return perf.save()


def test_spells_of_samples_give_what_single_ones_do():
    commands = [["folded"], ["sched", "--format=csv"], ["report", "--by=cpu"], ["export", "--to=trace-json", "-o", "/dev/stdout"]]
    path = long_spells(True)
    expected = [run(*command, path).stdout for command in commands]
    assert all(name in expected[0] for name in (";old ", ";new ", "again;[lib", "again;[unknown]")), expected[0]
    path = long_spells(False)
    for n_cores in (1, 2, 16):
        equal([run(*command, path, env=with_cores(n_cores)).stdout for command in commands], expected)


def test_equal_names_stand_in_the_order_of_their_samples():
    perf = Perf().attr([1]).comm("p").mmap("/a/lib.so", 0x1000, 0x1000).mmap("/b/lib.so", 0x2000, 0x1000)
    perf.sample(10, 0x1008, period=100).comm("other", pid=2, time=11)
    for time in range(20, 40):
        perf.sample(time, 0x2008)
    equal(run("folded", perf.save()).stdout, "p;[lib.so] 100\np;[lib.so] 20\n")


def test_binaries_are_not_sought_while_a_second_file_is_opened():
    """The library lies beside the first recording. The second is large enough to have binaries fetched ahead."""
    os.mkdir("first")
    tool("cc", "-shared", "-fPIC", "-Wl,--build-id=0x" + "ab" * 20, "-xc", save("int hot(int x) { return x + 1; }"), "-o", "first/lib.so")
    address = int(re.search(r"(\w+) T hot", tool("nm", "first/lib.so"))[1], 16)
    first = Perf().attr([1]).comm("p").mmap("/gone/lib.so", 0x400000, 0x10000, build_id=b"\xab" * 20).sample(10, 0x400000 + address)
    second = Perf().attr([1]).mmap("[kernel.kallsyms]_text", 0xffffffff81000000, 1 << 24, pid=-1)
    for number in range(20000):
        second.mmap("/other", 0x1000 * (number + 1), 0x1000, pid=2)
    second.sample(20, 0x1008, pid=2)
    equal(folded(first.save("first/perf.data"), "--with=" + second.save(), env=with_cores(2)).get("p;hot"), 1)


def test_deep_chains_in_many_spaces_are_resolved_in_steps():
    perf, depth = Perf().attr([1]), 100
    for number in range(1500):
        perf.mmap(f"/lib{number % 700}", 0x1000, 0x1000, time=2 * number + 1)
        perf.sample(2 * number + 2, 0x1008, [USER, *[0x1008] * depth], period=number + 1)
    expected = {";".join([f"[lib{number}]"] * depth): sum(range(number + 1, 1501, 700)) for number in range(700)}
    for n_cores in (1, 16):
        equal({stack.split(";", 1)[1]: weight for stack, weight in folded(perf.save(), env=with_cores(n_cores)).items()}, expected)


def long_trace(t, n_pages):
    """On each page a stack belongs to the last event of the page before."""
    def page(cpu, number):
        ticks = [t.tick(2, number, padding=400) for _ in range(8)]
        return t.page(1000 + 100 * number + cpu, *[t.stack(KERNEL_STACK, 0x1001)] * (number > 0), *ticks)

    return [b"".join(page(cpu, number) for number in range(n_pages)) for cpu in range(2)]


def test_trace_is_whole_across_batches():
    t = Trace()
    events = rows("events", save(t.v6(*long_trace(t, 200))), "--stack")
    equal(pick(events, "time_ns"), sorted(pick(events, "time_ns")))
    equal(collections.Counter(pick(events, "cpu", "text")), {(cpu, f"value={number}"): 8 for cpu in range(2) for number in range(200)})
    equal(collections.Counter(len(row["stack"]) for row in events), {0: 2 * (1600 - 199), 1: 2 * 199})


def test_event_outlasts_any_number_of_empty_stacks():
    t = Trace()
    pages = [t.page(1, t.tick(1, 42), *[t.stack(KERNEL_STACK)] * 100)]
    pages += [t.page(1000 * number, *[t.stack(KERNEL_STACK)] * 100) for number in range(1, 400)]
    equal(pick(rows("events", save(t.v6(b"".join(pages)))), "text"), ["value=42"])


def busy_scheduler(order):
    """Returns the file, each event's time and thread name, and each thread's running and runnable time and switches."""
    t, chance = Trace(order), random.Random(2)
    t.formats = SCHEDULER
    names = {tid: "even" for tid in range(10, 16)}
    running, began = [10, 11, 12], {}
    pages, events, totals = [[], [], []], [], {tid: [0, 0, 0] for tid in names}

    def add(cpu, time, id, body):
        pages[cpu].append((time, id, body, running[cpu]))
        events.append((time, names[running[cpu]]))

    for time in range(1000, 601_000, 100):
        cpu = chance.randrange(3)
        previous, following = running[cpu], chance.choice([tid for tid in names if tid not in running])
        if chance.random() < 0.01:
            names[following] = {"even": "odd", "odd": "even"}[names[following]]
        add(cpu, time, 11, t.pack("16sii", names[following].encode(), following, cpu))
        add(cpu, time + 10, 10, t.pack("16siiq16si", names[previous].encode(), previous, 0, 1, names[following].encode(), following))
        totals[previous][0] += time + 10 - began.get(previous, time)
        totals[previous][2] += 1
        totals[following][1] += 10
        running[cpu], began[following] = following, time + 10
        add(cpu, time + 11, TICK, bytes(200))
    for tid in running:
        totals[tid][0] += 1

    def page(part):
        return t.page(part[0][0], *(t.event(event[0] - before[0], *event[1:]) for before, event in zip(part[:1] + part, part)))

    return save(t.v6(*(b"".join(page(own[at:at + 30]) for at in range(0, len(own), 30)) for own in pages))), events, totals


def test_scheduler_events_that_are_read_ahead():
    for order in "<>":
        path, events, totals = busy_scheduler(order)
        # Each CPU's first event comes before anything names its thread.
        equal(pick(rows("events", path), "time_ns", "comm")[12:], events[12:])
        equal({row["tid"]: [row["running_ns"], row["runnable_ns"], row["switches"]] for row in rows("sched", path)}, totals)


def unruly_machine(has_stacks):
    """Twelve CPUs with a coarse clock, which now and then steps back, and with losses and missed switches. An event that a
    stack follows is never delivered in bulk, though the stack be empty. Returns the file, and each CPU's times."""
    t, chance = Trace(), random.Random(3)
    t.formats = SCHEDULER + [("sys_enter", 12, [("long id", 8, 8)], '""'), ("sys_exit", 13, [("long id", 8, 8)], '""')]
    buffers, times = [], []

    def name(tid):
        return b"%d%s" % (tid, b"'" * (chance.random() < 0.001))

    for cpu in range(12):
        pages, time, tid = [], 100_000, 0
        times.append([])
        for _ in range(60):
            time -= 3000 * (cpu < 2 and chance.random() < 0.1)
            entries, stamp = [], time
            for _ in range(25):
                delta, other = chance.choice([0, 0, 100, 200]), chance.choice([0, *range(10 + 4 * cpu, 15 + 4 * cpu)])
                id, body = chance.choice([
                    (10, t.pack("16siiq16si", name(tid), tid, 0, chance.choice([0, 1, 2, 0x402]), name(other), other)),
                    (11, t.pack("16sii", name(other), other, cpu)),
                    *[(id, t.pack("q", chance.choice([0, 1, 600, -1]))) for id in (12, 13, 12, 13)]])
                entries += [t.event(delta, id, body, tid), *[t.event(0, KERNEL_STACK, bytes(8), tid)] * has_stacks]
                time += delta
                times[cpu].append(time)
                tid = other if id == 10 or chance.random() < 0.005 else tid
            pages.append(t.page(stamp, *entries, lost=5 if chance.random() < 0.02 else None))
        buffers.append(b"".join(pages))
    return save(t.v6(*buffers), f"stacks-{has_stacks}"), times


def test_bulk_delivery_gives_the_same():
    (path, times), slow = unruly_machine(False), unruly_machine(True)[0]
    merged = heapq.merge(*([(time, cpu) for time in own] for cpu, own in enumerate(times)))
    equal(pick(rows("events", path), "time_ns", "cpu"), list(merged))
    for command in (["sched", "--format=csv"], ["waits", "--format=csv"], ["export", "--to=trace-json", "-o", "/dev/stdout"]):
        expected = run(*command, slow).stdout
        assert len(expected) > 2000, expected
        equal(run(*command, path).stdout, expected)
    equal(run(*command, path, preexec_fn=use_one_core).stdout, expected)


def test_huge_chunks_are_merged_in_steps():
    t = Trace()
    chunks = {cpu: b"".join(t.page(1000 + 600 * number + cpu, *[t.tick(3)] * 200) for number in range(60)) for cpu in range(2)}
    equal(pick(rows("events", save(t.v7_zlib(chunks))), "time_ns", "cpu"),
          [(1003 + 3 * number + cpu, cpu) for number in range(12000) for cpu in range(2)])


def test_switch_on_a_clock_that_stepped_back_has_its_grace():
    t, ms = Trace(), 10**6
    t.formats = SCHEDULER

    def switch(delta, previous, following):
        return t.event(delta, 10, t.pack("16siiq16si", b"a", previous, 0, 1, b"a", following), previous)

    pages = t.page(100 * ms, switch(0, 0, 7)) + t.page(95 * ms, switch(0, 7, 0), t.tick(6 * ms), switch(10 * ms, 0, 7), switch(ms, 7, 0))
    equal(pick(rows("sched", save(t.v6(pages))), "running_ns", "sleeping_ns"), [(ms, 11 * ms)])


def use_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def test_one_core_gives_the_same():
    path = busy_recording()[0].save()
    equal(folded(path, preexec_fn=use_one_core), folded(path))


def test_units_of_one_program_are_read_side_by_side():
    """Its inlined functions have no linkage names, and lie among many others."""
    for unit in range(6):
        others = [f"static __attribute__((used)) int other{i}(int x) {{ return x + {i}; }}" for i in range(60)]
        inlined = [f"namespace {{ struct Type{i} {{ static int get(volatile int *x) {{ return *x * {i + 3}; }} }}; }}\n"
                   f"int call{unit}_{i}(int *x) {{ return Type{i}::get(x); }}" for i in range(20)]
        Path(f"unit{unit}.cpp").write_text("\n".join(["#include <vector>", f"std::vector<int> v{unit}(9);", *others, *inlined]))
    tool("g++", "-O2", "-g", "-fno-ipa-icf", "-fcf-protection=none", "-fPIC", "-c", *sorted(Path().glob("unit*.cpp")))
    for form in ("none", "zlib", "zlib-gnu", "dwz"):
        tool("g++", "-shared", "-o", "lib.so", *sorted(Path().glob("unit*.o")), *([] if form == "dwz" else [f"-Wl,--compress-debug-sections={form}"]))
        if form == "dwz":
            shutil.copy("lib.so", "twin.so")
            tool("dwz", "-m", "shared.debug", "lib.so", "twin.so")
        perf = Perf().attr([1]).mmap(Path("lib.so").resolve(), 0x400000, 0x400000, inode=os.stat("lib.so").st_ino)
        for address in re.findall(r"^(\w+) T _Z\d+call", tool("nm", "lib.so"), re.M):
            perf.sample(1, 0x400000 + int(address, 16))
        for n_cores in (1, 5):
            equal({tuple(stack.split(";")[1:]) for stack in folded(perf.save(), env=with_cores(n_cores))},
                  {(f"call{unit}_{i}(int*)", f"(anonymous namespace)::Type{i}::get") for unit in range(6) for i in range(20)})


def test_trace_that_shrinks_ahead_of_the_reading():
    t = Trace()
    path = save(t.v6(*long_trace(t, 4000)))
    with subprocess.Popen([CLI, "events", path, "--format=jsonl"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          preexec_fn=lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])) as process:
        process.stdout.readline()
        os.truncate(path, 4_000_000)
        n_lines, warnings = len(process.stdout.readlines()), process.stderr.read()
    assert 7000 < n_lines < 20000 and "cut short" in warnings, (n_lines, warnings)
