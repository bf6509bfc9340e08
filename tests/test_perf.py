from cli import *
from perf_writer import *

GROUP_OF_IDS = 4 | 8


def stack_binaries(path):
    return [[frame["dso"] or frame["symbol"] for frame in row["stack"]] for row in rows("events", path, "--stack")]


def test_either_byte_order_and_any_attr_size():
    for order, size in (("<", 64), ("<", 136), (">", 112), (">", 400)):
        perf = Perf(order).attr([1], flags=[EXCLUDE_KERNEL], size=size).comm("app", 5).mmap("/bin/app", 0x1000, 0x1000, pid=5)
        path = perf.sample(10, pid=5, tid=5, cpu=3, period=99).save()
        equal(pick(rows("events", path), "time_ns", "cpu", "pid", "comm", "event", "period", "dso"),
              [(10, 3, 5, "app", "cpu-clock:u", 99, "/bin/app")])


def test_mapping_that_comes_after_its_samples():
    perf = Perf().attr([1]).sample(30).sample(10).sample(20).mmap("/first", 0x1000, 0x1000, time=5).mmap("/second", 0x1000, 0x10, time=25)
    equal(pick(rows("events", perf.save()), "time_ns", "dso"), [(10, "/first"), (20, "/first"), (30, "/second")])


def test_fork_inherits_and_exec_forgets():
    perf = Perf().attr([1]).comm("parent").mmap("/parent", 0x1000, 0x1000).fork(2, 1, time=5).sample(10, pid=2)
    perf.comm("child", 2, time=20, is_exec=True).mmap("/child", 0x5000, 0x1000, pid=2, time=21)
    perf.sample(22, 0xffff0000, [KERNEL, 0xffff0000, USER, 0x1000], pid=2, mode=1)
    path = perf.sample(30, 0x5000, [USER, 0x5000, 0x1008], pid=2).sample(40).save()
    equal(pick(rows("events", path), "comm"), ["parent", "child", "child", "parent"])
    equal(stack_binaries(path), [["/parent"], ["[kernel.kallsyms]", "/parent"], ["/child", None], ["/parent"]])


def test_return_address_belongs_to_the_call():
    perf = Perf().attr([1]).mmap("/a", 0x1000, 0x1000).mmap("/b", 0x2000, 0x1000)
    equal(stack_binaries(perf.sample(1, 0x2000, [USER, 0x2000, 0x2000]).save()), [["/b", "/a"]])


def test_group_members_get_their_own_deltas():
    perf = Perf().attr([1, 2], extra=READ, read_format=GROUP_OF_IDS).attr([3, 4], config=2, extra=READ, read_format=GROUP_OF_IDS)
    perf.sample(10, id=1, period=777, read=[2, 100, 1, 5, 3]).sample(20, id=2, read=[2, 40, 2, 0, 4]).sample(30, id=1, read=[2, 250, 1, 6, 3])
    equal(pick(rows("events", perf.save()), "time_ns", "event", "period"),
          [(10, "cpu-clock", 100), (10, "page-faults", 5), (20, "cpu-clock", 40), (30, "cpu-clock", 150), (30, "page-faults", 1)])


def test_inherited_counts_are_per_thread():
    perf = Perf().attr([1], extra=READ, read_format=GROUP_OF_IDS, flags=[INHERIT])
    perf.sample(1, tid=8, read=[1, 100, 1]).sample(2, tid=9, read=[1, 130, 1]).sample(3, tid=8, read=[1, 110, 1])
    equal(pick(rows("events", perf.save()), "period"), [100, 130, 10])


def test_unknown_ids_records_and_aux_data_are_counted():
    perf = Perf().attr([1]).attr([2], config=2).sample(1, id=77).record(200, bytes(16)).record(71, Perf().words(24) + bytes(32))
    perf.data += b"\xff" * 24
    summary = info(perf.sample(2, id=2).save())
    equal((summary["samples"], summary["damaged"]), (1, False))
    equal([text.split(" was ")[0] for text in summary["warnings"] if "No function names" not in text],
          ["1 record with an unknown event id", "1 record of an unknown type", "Hardware trace data (24 bytes)"])


def losses(perf):
    """The count, the warnings about it, and whether a larger buffer is advised."""
    summary = info(perf.save())
    return summary["lost"], [text for text in summary["warnings"] if "lost" in text or "dropped" in text], "larger buffer" in run("info", perf.save()).stdout


def test_loss_reported_both_ways_counts_once():
    perf = Perf().attr([1], read_format=READ_LOST)
    equal(losses(perf.notice(2, perf.words(1, 40), 5).notice(13, perf.words(42))), (42, ["42 events were lost while recording."], True))
    equal(info(DATA / "lost.data")["lost"], 1193)


def test_samples_that_the_hardware_dropped_are_no_fault_of_the_buffer():
    for read_format in (0, READ_LOST):
        perf = Perf().attr([1], read_format=read_format)
        equal(losses(perf.notice(13, perf.words(3), 4)), (3, ["The processor dropped 3 samples."], False))
        equal(losses(perf.notice(2, perf.words(1, 40), 5)), (43, ["40 events were lost while recording.", "The processor dropped 3 samples."], True))


def test_samples_that_a_filter_rejected_are_not_lost():
    perf = Perf().attr([1], read_format=READ_LOST).sample(1)
    equal(losses(perf.notice(13, perf.words(900), misc=0x8000)), (0, [], False))


def test_deep_stack_is_marked_but_a_stray_walk_is_not():
    perf = Perf().attr([1]).mmap("/a", 0x1000, 0x1000).sample(1, 0x1010, [USER] + [0x1010] * 127).sample(2, 0x1010, [USER, 0x1010] + [0x9999] * 126)
    equal(stack_binaries(perf.save()), [["/a"] * 127 + ["[truncated]"], ["/a", None]])
    assert any(text.startswith("1 stack was too deep") for text in info("perf.data")["warnings"])


def test_deferred_chain_serves_earlier_samples():
    perf = Perf().attr([1]).mmap("/a", 0x1000, 0x1000).mmap("/b", 0x2000, 0x1000)
    for time, cookie in ((1, 5), (2, 5), (9, 6)):
        perf.sample(time, 0xffff0000, [KERNEL, 0xffff0000, DEFERRED, cookie], mode=1)
    perf.notice(22, perf.words(5, 2, 0x1000, 0x2004), 3)
    equal(stack_binaries(perf.save()), [["[kernel.kallsyms]", "/a", "/b"]] * 2 + [["[kernel.kallsyms]"]])


def test_lbr_call_stack():
    perf = Perf().attr([1], extra=BRANCHES, branches=1 << 11).mmap("/a", 0x1000, 0x1000).mmap("/b", 0x2000, 0x1000).mmap("/c", 0x3000, 0x1000)
    calls = perf.words(2, 0x2000, 0x1000, 0, 0x3000, 0x2000, 0)
    perf.sample(1, 0x1004, [USER, 0x1004], tail=calls).sample(2, 0xffff0000, [KERNEL, 0xffff0000, USER, 0x1004, 0x7777], tail=calls, mode=1)
    equal(stack_binaries(perf.save()), [["/a", "/b", "/c"], ["[kernel.kallsyms]", "/a", "/b", "/c"]])


def test_off_cpu_totals_stay_off_the_time_axis():
    perf = Perf().attr([1]).attr([2], config=10, name="offcpu-time").comm("app").mmap("/a", 0x1000, 0x1000).sample(100).sample(300)
    path = perf.sample(0xffffffff00000000, chain=[USER, 0x1000], id=2, period=5_000_000).save()
    equal(info(path)["duration_ns"], 200)
    equal(folded(path, "--event=offcpu-time"), {"app;[a]": 5_000_000})
    equal(pick(rows("events", path, "--event=offcpu-time"), "time_ns", "cpu"), [(None, None)])


def test_off_cpu_waits_in_raw_data():
    perf = Perf().attr([1], config=10, extra=RAW, name="offcpu-time").comm("app", 5, 6).mmap("/a", 0x1000, 0x1000, pid=5)
    for time, ids in enumerate(((5, 6), (6, 5)), 1):
        perf.sample(time, 0, pid=0, tail=perf.pack("IiiQQQQQI", 52, *ids, 700, 2, USER, 0x1000, 0, 0))
    equal(pick(rows("events", perf.save()), "pid", "tid", "period", "dso"), [(5, 6, 700, "/a")] * 2)


def test_folder_layout():
    equal((info(DATA / "threads.data")["samples"], info(DATA / "threads.data/data")["samples"]), (430, 430))


def test_folder_with_a_part_missing():
    shutil.copytree(DATA / "threads.data", "folder")
    os.remove("folder/data.1")
    assert info("folder")["damaged"] and info(shutil.copy("folder/data", "alone"))["damaged"]


def test_zeroed_tracepoint_formats():
    data = bytearray((DATA / "pipe-tracepoints.data").read_bytes())
    start = data.index(b"name: sched_switch") + 100
    data[start:start + 512] = bytes(512)
    equal(pick([info(save(data))], "samples", "damaged"), [(594, True)])


def test_killed_recorder():
    done = run("info", DATA / "killed.data", "--format=jsonl")
    equal(pick([json.loads(done.stdout)], "samples", "damaged"), [(290, True)])
    assert "recorder was killed" in done.stderr


def test_tracepoint_fields_and_wording():
    row = rows("events", DATA / "pipe-tracepoints.data", "--event=sched_switch")[0]
    equal(row["fields"]["prev_pid"], row["tid"])
    assert row["text"].startswith(f"prev_comm={row['fields']['prev_comm']} prev_pid={row['tid']} prev_prio="), row


def test_standard_input_equals_the_file():
    for path in (DATA / "pipe-zstd.data", DATA / "pipe-tracepoints.data", DATA / "lost.data", EXAMPLES / "indexer-scheduler.trace.dat"):
        equal(rows("events", "-", "--stack", input=path.read_bytes()), rows("events", path, "--stack"))


def test_deferred_part_cannot_end_in_itself():
    """It has the hash of the chain that waits for it."""
    def fold(value, kind):
        product = value * (0x9e3779b97f4a7c15 * (2 * kind + 1) % 2**64)
        return (product ^ product >> 64) % 2**64

    no_steps, user, deferred, cookie, tid = 0xd6e8feb86659fd93, 2, 18, 0, 1
    twin = 0x1007 ^ fold(no_steps ^ tid, deferred) ^ fold(no_steps ^ 0x2000, user)
    perf = Perf().attr([1]).mmap("/lib", 0x1000, 0x2000).sample(1, 0x1000, [USER, 0x1000, 0x1008, DEFERRED, cookie])
    perf.notice(22, perf.words(cookie, 2, twin, 0x2001), time=2)
    equal([stack.split(";", 1)[1] for stack in folded(perf.save())], ["[lib];[lib]"])
