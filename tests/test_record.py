"""`record` and `top` on the real kernel, checked by perf and trace-cmd. Only the tests' own processes are recorded;
tests/guest-cases has the rest."""
import resource
import signal
import stat
import time
from collections import Counter
from contextlib import contextmanager

from cli import *

INSTANCES = Path("/sys/kernel/tracing/instances")


def build(*flags):
    tool("gcc", "-O2", "-g", "-fomit-frame-pointer", "-pthread", "-Wl,--build-id", *flags, ROOT / "tests/programs/phases.c", "-o", "app")
    if "--privileged" in subprocess.run([CLI, "record", "-o", "-", "true"], capture_output=True).stderr.decode():
        raise unittest.SkipTest("the kernel does not let this user record")


def need_tracefs(follows_threads=True):
    if not os.access(INSTANCES, os.W_OK):
        raise unittest.SkipTest("this user may not use tracefs")
    if follows_threads and os.stat("/proc/self/ns/pid").st_ino != 0xEFFFFFFC:
        raise unittest.SkipTest("ftrace cannot follow a process in a container")


def record(*args, **options):
    return run("record", "-o", "r.perf.data", *args, **options)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def running(*command):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            save("", "end")
            process.kill()


def recording(*args):
    return running(CLI, "record", "-o", "r.perf.data", *args)


def count(symbol, path="r.perf.data"):
    done = subprocess.run([CLI, "report", path, "--format=jsonl"], capture_output=True, text=True)
    return sum(row["samples"] for row in map(json.loads, done.stdout.splitlines()) if row["symbol"] == symbol)


def hottest(*options):
    return Counter(folded("r.perf.data", *options)).most_common(1)[0][0]


def agrees_with_perf(path="r.perf.data"):
    lines = tool("perf", "script", "-i", path, "--ns", "-G", "-F", "tid,time,period").split("\n")
    theirs = sorted((int(stamp.replace(".", "").rstrip(":")), int(tid), int(period)) for tid, stamp, period in map(str.split, filter(None, lines)))
    assert theirs
    equal(sorted(pick(rows("events", path), "time_ns", "tid", "period")), theirs)
    if SHARED.exists():
        tool(SHARED / "tools/agree", "check", CLI, path)


def assert_overwritten(path):
    found = info(path)
    assert found["lost"] == 0 and "were overwritten" in str(found["warnings"]) and "lost" not in str(found["warnings"]), found


def test_cpu_preset_has_whole_stacks_without_frame_pointers():
    build()
    record("./app", "first:300", "second:100")
    assert hottest().startswith("app;_start;") and hottest().endswith(";main;first"), hottest()
    assert 2 < count("first") / count("second") < 4.5
    assert not info("r.perf.data")["damaged"]
    assert "main" in tool("perf", "script", "-i", "r.perf.data", "--no-inline")
    agrees_with_perf()


def test_events_take_no_stacks_unless_asked():
    build("-fno-omit-frame-pointer")
    record("-e", "task-clock:u", "-c1000000", "--", "./app", "first:100")
    equal(hottest(), "app;first")
    equal(set(pick(rows("events", "r.perf.data"), "event", "period")), {("task-clock:u", 1000000)})
    assert 80 <= count("first") <= 120
    record("--replace", "-e", "cpu-clock", "-gF", "2000", "./app", "first:100")
    assert hottest().endswith("main;first")
    agrees_with_perf()


def test_group_with_leader_sampling():
    build()
    record("-e", "{cpu-clock,task-clock}:S", "./app", "first:200")
    totals = Counter()
    for row in rows("events", "r.perf.data"):
        totals[row["event"].partition(":")[0]] += row["period"]
    assert 0.15e9 < totals["task-clock"] < 0.6e9 and abs(totals["cpu-clock"] / totals["task-clock"] - 1) < 0.2, totals
    agrees_with_perf()


def test_counters_preset():
    build()
    record("--preset=counters", "-I", "50", "./app", "first:300")
    totals = {row["event"].partition(":")[0]: row for row in rows("stat", "r.perf.data")}
    assert 290 < totals["task-clock"]["value"] < 900 and totals["page-faults"]["count"] > 10, totals
    assert sum(row["event"].startswith("task-clock") for row in rows("stat", "r.perf.data", "--by=interval")) >= 4
    report = subprocess.run(["perf", "stat", "-x|", "report", "-i", "r.perf.data"], capture_output=True, text=True).stderr
    equal(sum(int(line.split("|")[1]) for line in report.split("\n") if "|page-faults" in line and "<not counted>" not in line), totals["page-faults"]["count"])


def test_waits_preset_has_both_stacks():
    build()
    need_tracefs(follows_threads=False)
    record("--preset=waits", "./app", "contend:3")
    waits = [row for row in rows("waits", "r.perf.data") if "acquire" in str(row["stack"])]
    assert waits and all(row["waker_comm"] == "holder" and "release" in str(row["waker_stack"]) for row in waits), waits
    agrees_with_perf()


def test_kernel_preset_makes_two_files_on_one_clock():
    build()
    need_tracefs()
    top_level = [Path(INSTANCES.parent, name).read_text() for name in ("tracing_on", "set_event", "trace_clock", "current_tracer")]
    record("--preset=kernel", "-e", "syscalls:sys_enter_write", "./app", "first:50", "say:hello", "contend:2", "first:50")
    equal([Path(INSTANCES.parent, name).read_text() for name in ("tracing_on", "set_event", "trace_clock", "current_tracer")], top_level)
    equal(sorted(path.name for path in Path().glob("r.*")), ["r.perf.data", "r.trace.dat"])

    traced = rows("events", "r.trace.dat")
    equal(len(traced), len([line for line in tool("trace-cmd", "report", "-N", "r.trace.dat").split("\n") if "] " in line]))
    assert {"sched:sched_switch", "syscalls:sys_enter_write"} <= set(pick(traced, "event"))
    both = rows("events", "r.perf.data", "--with=r.trace.dat")
    equal(sorted(pick(both, "time_ns")), pick(both, "time_ns"))
    equal(Counter(pick(both, "event")), Counter(pick(traced + rows("events", "r.perf.data"), "event")))
    written = pick(both, "event").index("syscalls:sys_enter_write")
    assert "first" in pick(both[:written], "symbol") and "first" in pick(both[written:], "symbol")
    agrees_with_perf()


def test_attaching_to_running_threads():
    build()
    with running("./app", "say:ready", "until:end") as app:
        app.stdout.readline()
        os.unlink("app")
        with recording("-p", app.pid) as recorder:
            wait_for(lambda: count("first") > 20)
            recorder.send_signal(signal.SIGINT)
            equal(recorder.wait(), 0)
            assert app.poll() is None
    assert hottest().startswith("app;_start;") and hottest().endswith(";main;first"), hottest()
    assert " main+" in tool("perf", "script", "-i", "r.perf.data", "--no-inline")
    agrees_with_perf()


def test_attaching_while_threads_start_and_the_main_one_is_gone():
    build()
    tool("gcc", "-O2", "-pthread", ROOT / "tests/programs/relay.c", "-o", "relay")
    with running("./relay") as app, recording("-p", app.pid, "-e", "cpu-clock:u", "--", "sh", "-c", "touch end; exec sleep 60") as recorder:
        app.wait()
        recorder.send_signal(signal.SIGINT)
        equal(recorder.wait(), 0)
        said = recorder.stderr.read()
    computing = {row["tid"] for row in rows("events", "r.perf.data") if row["symbol"] == "compute"}
    assert len(computing) == 60 or (computing and "may be missing" in said), (len(computing), said)


def test_flight_recorder_neither_repeats_nor_keeps_old_moments():
    build()
    with recording("--overwrite", "-m4", "-e", "cpu-clock:u", "-F2000", "./app", "second:1000", "first:900", "say:now", "until:end") as recorder:
        recorder.stdout.readline()
        equal(count("first"), 0)
        for _ in range(3):
            before = count("first")
            recorder.send_signal(signal.SIGUSR2)
            wait_for(lambda: count("first") > before)
        save("", "end")
        equal(recorder.wait(), 0)
    samples = pick(rows("events", "r.perf.data"), "time_ns", "cpu")
    equal(len(set(samples)), len(samples))
    # Each CPU keeps the last 292 samples that it took.
    assert count("second") <= 292 * os.cpu_count() and count("second") < count("first")
    assert_overwritten("r.perf.data")
    agrees_with_perf()


def test_flight_recorder_of_a_trace():
    build()
    need_tracefs()
    record("--preset=kernel", "--overwrite", "-m2", "-e", "raw_syscalls:*", "dd", "if=/dev/zero", "of=/dev/null", "count=5000")
    assert_overwritten("r.trace.dat")
    assert "sys_enter" in tool("trace-cmd", "report", "r.trace.dat")


def test_losses_are_counted():
    build()
    with recording("-m1", "-e", "cpu-clock:u", "-c250000", "./app", "say:go", "first:400", "say:done") as recorder:
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGSTOP)
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGCONT)
        assert "were lost" in recorder.stderr.read()
    found = info("r.perf.data")
    assert found["lost"] > 500 and found["samples"] + found["lost"] < 2500, found


def test_names_survive_a_rebuild_and_are_private():
    build()
    os.umask(0)
    record("./app", "first:100")
    build("-O0")
    assert hottest().endswith(";main;first")
    assert "first" in tool("perf", "script", "-i", "r.perf.data", "-G", "-F", "ip,sym")
    for path in [Path("r.perf.data"), Path(".debug"), *Path(".debug").rglob("*")]:
        equal(stat.S_IMODE(path.stat().st_mode), 0o700 if path.is_dir() else 0o600)
    os.umask(0o22)


def test_a_killed_recording_opens():
    build()
    with recording("./app", "until:end") as recorder:
        wait_for(lambda: count("first") > 20)
        recorder.kill()
    assert hottest().endswith(";main;first") and info("r.perf.data")["damaged"]
    assert "first" in tool("sh", "-c", "perf script -G -F ip,sym -i - < r.perf.data")


def test_a_killed_trace_opens_and_leaves_no_instance():
    build()
    need_tracefs()
    with recording("--preset=kernel", "./app", "contend:3", "say:done", "until:end") as recorder:
        recorder.stdout.readline()
        helpers = tool("pgrep", "-P", recorder.pid, "emberline-rec").split()
        instance = INSTANCES / f"emberline-{helpers[0]}-0"
        stale = INSTANCES / f"emberline-{helpers[0]}-1"
        stale.mkdir()
        run("record", "-o", "other.perf.data", "true")
        assert instance.exists() and not stale.exists()
        wait_for(lambda: "holder" in pick(rows("events", "r.trace.dat"), "comm"))
        recorder.kill()
        wait_for(lambda: not instance.exists())
    assert "sched:sched_switch" in pick(rows("events", "r.trace.dat"), "event") and info("r.trace.dat")["damaged"]
    assert "sched:sched_switch" in pick(rows("events", "r.perf.data", "--with=r.trace.dat"), "event")

    os.unlink("r.perf.data")
    os.unlink("r.trace.dat")
    assert "r.trace.dat.cpu0” exists" in record("true", status=1).stderr
    record("--replace", "true")
    equal([path.name for path in Path().glob("r.*")], ["r.perf.data"])


def test_a_trace_outlives_its_helper():
    build()
    need_tracefs()
    with recording("--preset=kernel", "./app", "say:go", "until:end", "contend:2") as recorder:
        recorder.stdout.readline()
        helper = int(tool("pgrep", "-P", recorder.pid, "emberline-rec"))
        os.kill(helper, signal.SIGKILL)
        save("", "end")
        equal(recorder.wait(), 0)
    assert "sched:sched_switch" in pick(rows("events", "r.trace.dat"), "event") and not info("r.trace.dat")["damaged"]
    run("record", "true")
    assert not (INSTANCES / f"emberline-{helper}-0").exists()


def test_a_full_disk_leaves_what_was_written():
    build()
    record("true")
    done = record("--replace", "./app", "until:never", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)))
    assert "what was written opens" in done.stderr
    assert count("first") > 10 and info("r.perf.data")["damaged"]


def test_nothing_is_overwritten_unasked():
    build()
    Path(save("#!/absent\n", "script")).chmod(0o700)
    for name in ("r.perf.data", "r.trace.dat"):
        save("mine", name)
        assert "--replace" in record("./app", "say:ran", status=1).stderr
        assert "no command" in record("--replace", "./absent", status=1).stderr
        assert "could not be run" in record("--replace", "./script", status=1).stderr
        equal({path.name: path.read_text() for path in Path().glob("r.*")}, {name: "mine"})
        os.unlink(name)
    run("record", "./app")
    run("record", "./app")
    equal(sorted(path.name for path in Path().glob("*.data")), ["app-2.perf.data", "app.perf.data"])


def test_the_command_keeps_its_output_and_status():
    build()
    done = record("./app", "say:hello", "exit:3")
    assert done.stdout == "hello\n" and "status 3" in done.stderr
    piped = subprocess.run([CLI, "record", "-o", "-", "./app", "say:hello", "first:50"], capture_output=True, check=True)
    assert b"hello" in piped.stderr and count("first", save(piped.stdout)) > 10 and not info("recording")["damaged"]


def test_the_command_inherits_what_it_would_without_us():
    build()
    # Signals 32 and 33 are the C library's own.
    probe = "sh -c 'grep -E \"^Sig(Ign|Blk)\" /proc/self/status | cut -c1-7,18-; ulimit -n; ls /proc/self/fd; cat; cat <&3' 3<<<three <<<zero"
    start = "trap '' HUP INT; ulimit -Sn 200; "
    equal(tool("bash", "-c", f"{start}{CLI} record {probe}"), tool("bash", "-c", start + probe))


def test_a_recording_under_nohup_outlives_the_terminal():
    build()
    with running("nohup", CLI, "record", "-o", "r.perf.data", "./app", "say:go", "until:end", "second:100") as recorder:
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGHUP)
        save("", "end")
        equal(recorder.wait(), 0)
    assert count("second") > 50


def test_refusals_name_their_cause_and_leave_no_file():
    build()
    for status, cause, args in (
        (2, "what to record", []), (2, "-F takes", ["-F0", "true"]), (2, "Unknown option --nope", ["--nope", "true"]),
        (2, "-m takes", ["-m3X", "true"]), (2, "--preset takes", ["--preset=x", "true"]), (2, "not sampled", ["-I9", "-g", "true"]),
        (1, "no event “nonsense”", ["-e", "nonsense", "true"]), (1, "not a group", ["-e", "{cpu-clock", "true"]),
        (1, "no process", ["-p", 2**31 - 2]), (1, "not executable", ["/etc/passwd"]),
    ):
        assert cause in record(*args, status=status).stderr, args
        assert not list(Path().glob("r.*"))


def test_top():
    build()
    with running(CLI, "top", "-I100", "./app", "until:end") as top:
        while not top.stdout.readline().rstrip().endswith(" first"):
            assert top.poll() is None
        save("", "end")
        last = top.stdout.read().rpartition("All ")[2].split("\n")
        equal(top.wait(), 0)
    equal(last[3].split()[-2:], ["app", "first"])
