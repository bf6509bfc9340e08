"""The kernel's memory and locks, on events that are written out here, and against perf."""
import gzip
import re
from collections import Counter

from cli import *

MS = 1000000


def trace(*events):
    """Each event is (milliseconds, tid, CPU, text, frames...)."""
    lines = []
    for ms, tid, cpu, text, *stack in events:
        head = f"task-{tid} [{cpu:03}] ..... {1 + ms / 1000:.6f}: "
        lines += [text] if text.startswith("CPU:") else [head + text]
        lines += [head + "<stack trace>", *(f" => {name}" for name in stack)] if stack else []
    return save("\n".join(lines) + "\n")


def gzip_read(name):
    return gzip.decompress((DATA / name).read_bytes())


def kmalloc(site, pointer, asked, given):
    return f"kmalloc: call_site={site}/0x90 ptr={pointer:016x} bytes_req={asked} bytes_alloc={given} gfp_flags=GFP_KERNEL node=-1"


def kfree(pointer):
    return f"kfree: call_site=drop+0x1/0x9 ptr={pointer:016x}"


def test_allocations_by_site():
    path = trace((0, 1, 0, kmalloc("open+0x10", 0xa00, 24, 32)), (1, 1, 0, kmalloc("open+0x10", 0xb00, 24, 32)),
                 (2, 1, 0, kmalloc("open+0x44", 0xc00, 100, 128)), (3, 2, 1, kfree(0xa00)), (4, 2, 1, kfree(0xa00)),
                 (5, 1, 0, kfree(0xd00)), (6, 1, 0, kmalloc("read+0x8", 0xc00, 8, 8)))
    keys = "call_site", "symbol", "allocations", "bytes_requested", "bytes_allocated", "fragmentation", "unfreed_bytes", "cross_cpu_frees"
    equal(pick(rows("kmem", path), *keys),
          [("open+0x44", "open", 1, 100, 128, 28 / 128, 0, 0), ("open+0x10", "open", 2, 48, 64, 0.25, 32, 1), ("read+0x8", "read", 1, 8, 8, 0, 8, 0)])
    equal(pick(rows("kmem", path, "--time=0,0.0025"), "unfreed_bytes"), [128, 64])
    equal((folded(path, "--weight=allocated"), folded(path, "--weight=unfreed")), ({"task;open": 192, "task;read": 8}, {"task;open": 32, "task;read": 8}))


def test_pages_by_order_and_caller():
    def alloc(pfn, order):
        return f"mm_page_alloc: page=00000000{pfn:08x} pfn={pfn:#x} order={order} migratetype=0 gfp_flags=GFP_KERNEL"

    path = trace((0, 1, 0, alloc(16, 0), "__alloc_pages", "fault"), (1, 1, 0, alloc(32, 2), "__alloc_pages", "alloc_pages", "fork"),
                 (2, 1, 0, alloc(0, 2), "__alloc_pages", "fork"), (3, 1, 1, "mm_page_free: page=0000000000000010 pfn=0x10 order=0"))
    equal(pick(rows("kmem", path, "--by=order"), "order", "allocations", "pages", "failures", "unfreed_pages", "cross_cpu_frees"),
          [(0, 1, 1, 0, 0, 1), (2, 1, 4, 1, 4, 0)])
    equal(pick(rows("kmem", path), "symbol", "pages"), [("fork", 4), ("fault", 1)])


def test_contention_by_lock_and_caller():
    def begin(lock, flags):
        return f"contention_begin: {lock:016x} (flags={flags})"

    def end(lock):
        return f"contention_end: {lock:016x} (ret=0)"

    path = trace((0, 1, 0, begin(0xa, "SPIN|MUTEX"), "__mutex_lock.constprop.0", "pipe_write"), (1, 1, 0, begin(0xa, "MUTEX")),
                 (2, 2, 1, begin(0xa, "MUTEX"), "__mutex_lock", "pipe_write"), (3, 3, 2, end(0xa)), (5, 1, 0, end(0xa)), (9, 2, 1, end(0xa)),
                 (10, 1, 0, begin(0xb, "SPIN"), "native_queued_spin_lock_slowpath", "_raw_spin_lock", "pipe_write"), (11, 1, 0, end(0xb)),
                 (12, 1, 0, begin(0xb, "SPIN")), (0, 0, 0, "CPU:0 [LOST 2 EVENTS]"), (99, 1, 0, end(0xb)))
    equal(pick(rows("lock", path), "lock", "type", "caller", "contentions", "total_wait_ns", "mean_wait_ns", "max_wait_ns"),
          [("0xa", "mutex", "pipe_write", 2, 12 * MS, 6 * MS, 7 * MS), ("0xb", "spinlock", "pipe_write", 1, MS, MS, MS)])
    equal(pick(rows("lock", path, "--time=0.004,0.006"), "total_wait_ns"), [3 * MS])
    equal(sum(folded(path, "--weight=lock-wait").values()), 13 * MS)


def test_recording_without_the_events_is_refused():
    assert "kmem:*" in run("kmem", DATA / "fp.data", status=1).stderr
    assert "lock:contention_*" in run("lock", DATA / "fp.data", status=1).stderr


def test_memory_agrees_with_perf():
    """perf matches a free with the last allocation at its address even if that was freed already, so it finds more
    bytes freed than allocated, and too many cross-CPU frees. Those are worked out here from the events."""
    save(gzip_read("kmem.data.gz"), "perf.data")
    printed = tool("perf", "kmem", "--caller", "--slab", "stat")
    expected = re.findall(r"^ (0x\w+) +\| +(\d+)/\d+ +\| +(\d+)/\d+ +\| +(\d+) \| +(\d+) \| +([\d.]+)%", printed, re.M)
    found = {row["call_site"]: row for row in rows("kmem", "perf.data")}
    equal(len(found), len(expected))
    for site, given, asked, count, ping_pong, waste in expected:
        equal(pick([found[site]], "bytes_allocated", "bytes_requested", "allocations"), [(int(given), int(asked), int(count))])
        assert abs(found[site]["fragmentation"] * 100 - float(waste)) < 0.001 and found[site]["cross_cpu_frees"] <= int(ping_pong)

    live, crossed = {}, Counter()
    for cpu, event, site, pointer, rest in re.findall(r"\[(\d+)\].* kmem:(k\w+): call_site=(\w+) ptr=(\w+)(.*)", tool("perf", "script", "-G")):
        if "alloc" in event:
            live[pointer] = site, cpu, int(re.search(r"bytes_alloc=(\d+)", rest)[1])
        elif pointer in live and (owner := live.pop(pointer))[1] != cpu:
            crossed[owner[0]] += 1
    equal({site: row["cross_cpu_frees"] for site, row in found.items() if row["cross_cpu_frees"]}, dict(crossed))
    equal(sum(pick(found.values(), "unfreed_bytes")), sum(size for *_, size in live.values()))
    equal(sorted(pick(rows("kmem", save(tool("perf", "script", "-G"))), "call_site", "bytes_allocated", "unfreed_bytes")),
          sorted(pick(found.values(), "call_site", "bytes_allocated", "unfreed_bytes")))


def test_pages_agree_with_perf():
    save(gzip_read("kmem.data.gz"), "perf.data")
    printed, table = tool("perf", "kmem", "--page", "stat"), rows("kmem", "perf.data", "--by=order")
    by_order = {int(order): sum(map(int, re.findall(r"\d+", counts))) for order, counts in re.findall(r"^ +(\d+)((?: +[\d.]+){5})$", printed, re.M)}
    equal(dict(pick(table, "order", "allocations")), {order: count for order, count in by_order.items() if count})
    equal(sum(pick(table, "unfreed_allocations")), int(re.search(r"alloc-only requests *: *(\d+)", printed)[1]))


def test_locks_agree_with_perf():
    """perf names a caller by skipping a fixed number of frames and keeps equal callers apart, so this goes by type."""
    def ns(number, unit):
        return float(number) * {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}[unit]

    tool("perf", "version")
    printed = subprocess.run(["perf", "lock", "contention", "-i", DATA / "lock.data"], capture_output=True, text=True)
    expected = re.findall(r"^ +(\d+) +([\d.]+) (\w+) +([\d.]+) (\w+) +[\d.]+ \w+ +(\S+) ", printed.stdout + printed.stderr, re.M)
    table = rows("lock", DATA / "lock.data")
    equal(set(pick(table, "type")), {line[-1] for line in expected})
    for kind in ("rwsem:R", "rwsem:W"):
        ours, theirs = [row for row in table if row["type"] == kind], [line for line in expected if line[-1] == kind]
        equal(sum(pick(ours, "contentions")), sum(int(line[0]) for line in theirs))
        assert abs(sum(pick(ours, "total_wait_ns")) / sum(ns(*line[1:3]) for line in theirs) - 1) < 0.005
        assert abs(max(pick(ours, "max_wait_ns")) / max(ns(*line[3:5]) for line in theirs) - 1) < 0.001
