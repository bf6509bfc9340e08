"""Input beyond a limit is refused within a small address space. That needs a build without sanitizers."""
import gzip
import resource

from cli import *
from perf_writer import *
from trace_writer import Trace


def confined(memory=1 << 30):
    program = os.environ.get("EMBERLINE_PLAIN_CLI")
    if not program:
        raise unittest.SkipTest("EMBERLINE_PLAIN_CLI is not set")
    return {"program": program, "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (memory, memory))}


def refused(path, *memory):
    return refusal(path, **confined(*memory))


def compressed(records, repeats):
    with open("records", "wb") as file:
        for _ in range(repeats):
            file.write(records)
    tool("zstd", "-q", "records")
    perf, stream = Perf().attr([1]), Path("records.zst").read_bytes()
    for start in range(0, len(stream), 60000):
        perf.record(81, stream[start:start + 60000])
    return perf.save()


def test_perf_expanding_to_records():
    assert "expands beyond the limit" in refused(compressed(Perf().sample(1).data[16:] * 10000, 300))


def test_perf_expanding_to_bytes():
    assert "expands beyond the limit" in refused(compressed(Perf().record(70, bytes(65000)).data[16:] * 100, 60))


def test_gzip_expanding_to_lines():
    assert "expands beyond the limit" in refused(save(gzip.compress(b"a;b 1\n" * 1000000) * 100))


def test_small_gzip_beside_a_large_file():
    large = save(b"a-1 [000] 2.0: e: x\n" * 1100000, "large")
    small = save(gzip.compress(b"a-1 [000] 1.0: e: x\n" + b"a-1 [000] 3.0: e: x\n"))
    equal(rows("info", small, f"--with={large}", **confined())[0]["events"], 1100002)


def test_endless_line():
    assert "longer than the limit" in refused(save(gzip.compress(b"a;b 1\n" * 300) + gzip.compress(b"x" * 10000000) * 100))


def test_stack_depth():
    assert "deeper than the limit of 8192" in refused(save("f;" * 9000 + "g 1\n"))
    equal(len(folded(save("f;" * 8191 + "g 1\n"))), 1)


def test_trace_chunk_size():
    t = Trace()
    assert "larger than the limit" in refused(save(t.v7_zlib({0: t.page(1, t.tick(0))}, claimed_size=0xfffff000)))


def test_cpus():
    t = Trace()
    t.options = [(8, t.pack("I", 2**31))]
    assert "the limit is 16384" in refused(save(t.v7_zlib({0: t.page(1, t.tick(0))})))


def test_forks_do_not_multiply_mappings():
    perf = Perf().attr([1])
    for n in range(30000, 0, -1):
        perf.mmap("/a", n << 12, 4096)
    for pid in range(2, 30000):
        perf.fork(pid, 1, time=1).mmap("/b", 0, 4096, pid=pid, time=1)
    equal(pick(rows("events", perf.sample(2, 0x5000, pid=29999).save(), **confined()), "dso"), ["/a"])


def test_running_out_of_memory():
    lines = "".join(f"a;b {n * 2654435761 % 1000}\n" for n in range(500000)).encode()
    assert "not enough memory" in refused(save(gzip.compress(lines, 1) * 40), 250 << 20)


def test_kinds_of_event():
    assert "kinds of event" in refused(save("".join(f"a-1 [000] 1.0: e{n}: x\n" for n in range(70000))))
