import itertools

from cli import *
from trace_writer import *


def times(data):
    return pick(rows("events", save(data)), "time_ns")


def test_every_kind_of_machine():
    for order, long, page_size in itertools.product("<>", (4, 8), (4096, 65536, 524288)):
        t = Trace(order, long, page_size)
        cpus = [t.page(100, t.tick(1, -5), t.tick(9, 6, padding=200)) + t.page(200, t.tick(0, 7)), t.page(105, t.tick(0, 8))]
        for data in (t.v6(*cpus), t.v7_zlib(dict(enumerate(cpus)))):
            equal(pick(rows("events", save(data)), "time_ns", "cpu", "comm", "text"),
                  [(101, 0, "my task", "value=-5"), (105, 1, "my task", "value=8"), (110, 0, "my task", "value=6"), (200, 0, "my task", "value=7")])


def test_extended_absolute_and_discarded_entries():
    for t in (Trace("<"), Trace(">")):
        base = 3 << 59
        discarded = t.entry(29, 4, t.pack("I", 8) + bytes(4))
        page = t.page(base, t.time(30, 2**40), t.tick(1), discarded, t.tick(1), t.time(31, 2**50), t.tick(2), t.entry(29, 0), b"\xff" * 8)
        equal(times(t.v6(page)), [base + 2**40 + 1, base + 2**40 + 6, base + 2**50 + 2])


def test_lost_events():
    t = Trace()
    summary = info(save(t.v6(t.page(1, t.tick(0)) + t.page(50, t.time(30, 5), t.tick(0), lost=12) + t.page(90, t.tick(0), lost=0))))
    equal((summary["events"], summary["lost"], summary["damaged"]), (3, 12, False))
    assert "unknown number of events was lost in 1 place" in summary["warnings"][1]


def test_pages_that_would_crash_kbuffer_are_skipped():
    t = Trace()
    for bad in (t.pack("QQ", 5, 100000 | 3 << 30).ljust(4096, b"\0"), t.page(5, t.entry(29, 1, t.pack("i", -4))),
                t.page(5, t.entry(0, 1, t.pack("I", 2**20))), bytes(4096)):
        equal(times(t.v6(t.page(1, t.tick(0)) + bad + t.page(9, t.tick(0)))), [1, 9])
        assert info("recording")["damaged"]


def test_time_options():
    t = Trace()
    t.options = [(14, t.pack("IIQ", 3, 1, 999)), (1, b"0x10\0"), (7, b"-500\0")]
    equal(times(t.v6(t.page(1000, t.tick(0)))), [1500 + 16000 - 500])


def test_guest_time_shift():
    t = Trace()
    # Before the first correction the line is extended, and rounded as trace-cmd rounds it.
    for interpolates, expected in ((0, [600, 1600, 2900]), (1, [451, 1750, 3000])):
        t.options = [(12, t.pack("QIII3Q3q3Q", 1, interpolates, 1, 3, 1000, 2000, 3000, 100, 400, 600, 1, 1, 1))]
        equal(times(t.v7_zlib({0: t.page(500, t.tick(0), t.tick(1000), t.tick(1000))})), expected)


def test_clock_that_is_not_time():
    t = Trace()
    assert "does not count nanoseconds" in info(save(t.v7_zlib({0: t.page(1, t.tick(0))}, clock="x86-tsc")))["warnings"][0]


def test_instances_and_sparse_cpus():
    t = Trace()
    data = t.v7_zlib({}, {5: t.page(30, t.tick(0))}, {2: t.page(10, t.tick(0)), 5: t.page(20, t.tick(0))})
    equal(pick(rows("events", save(data)), "time_ns", "cpu"), [(10, 2), (20, 5), (30, 5)])


def test_stacks_join_their_event_across_pages():
    t = Trace(">", 4)
    pages = t.page(1, t.tick(0)) + t.page(2, t.stack(KERNEL_STACK, 0x1010, 0x3000, 0xffffffff), t.stack(USER_STACK, 0x400000), t.tick(5))
    equal(folded(save(t.v6(pages))), {"my task;[unknown];outer;inner": 1, "my task": 1})


def test_lost_cpu_table():
    whole = EXAMPLES / "indexer-scheduler.trace.dat"
    tool("trace-cmd", "convert", "-i", whole, "-o", "plain.dat", "--compression", "none")
    for path in (whole, Path("plain.dat")):
        data = path.read_bytes()
        cut = save(data[:data.rindex(b"\0local\0") - 20])
        equal(rows("events", cut), rows("events", whole))
        assert any("table of CPUs is lost" in text for text in info(cut)["warnings"])


def test_zeroed_metadata_keeps_events_and_invents_no_names():
    t = Trace()
    data = t.v6(t.page(1, t.tick(0), t.stack(KERNEL_STACK, 0x2010)))
    cut_name = save(data.replace(b"2000 T outer\n3000", b"2000 T ou" + bytes(8)))
    equal((folded(cut_name), info(cut_name)["damaged"]), ({"my task;[kernel.kallsyms]": 1}, True))

    start = data.index(b"name: tick") - 20
    no_format = save(data[:start] + bytes(200) + data[start + 200:])
    equal((pick(rows("events", no_format), "time_ns", "tid", "event"), info(no_format)["damaged"]), ([(1, 7, "unknown:event-1")], True))


def test_wording_is_the_kernels():
    def wordings(path):
        return sorted((row["cpu"], row["tid"], row["event"].split(":")[-1], row["text"]) for row in rows("events", path))

    kernel = wordings(DATA / "sched.txt.gz")
    equal(len(kernel), 4476)
    equal([pair for pair in zip(wordings(DATA / "sched.dat"), kernel, strict=True) if pair[0] != pair[1]], [])


def test_refusals():
    data = Trace().v6(b"")
    assert "version 9" in refusal(save(data.replace(b"tracing6", b"tracing9")))
    assert "cut off" in refusal(save(data[:200]))
    assert "“lz77”" in refusal(save(Trace().v7_zlib({}).replace(b"zlib", b"lz77")))
