import contextlib
import csv
import io
import pty
import signal
import socket

from cli import *
from perf_writer import *

FP = [DATA / "fp.data", f"--sysroot={DATA / 'sysroot'}"]


def test_report_and_folded_add_up():
    total = sum(pick(rows("events", *FP), "period"))
    for by in ("symbol", "dso", "comm", "thread", "cpu", "line"):
        table = rows("report", *FP, f"--by={by}")
        equal((sum(pick(table, "self")), sum(pick(table, "samples"))), (total, 1536))
        equal(pick(table, "self"), sorted(pick(table, "self"), reverse=True))
        assert all(row["self"] <= row["total"] <= total for row in table)
    equal((sum(folded(*FP).values()), sum(folded(*FP, "--weight=samples").values())), (total, 1536))


def test_filters_agree_between_commands():
    everything = rows("events", *FP)
    start, worker = everything[0]["time_ns"], next(row for row in everything if row["comm"] == "worker-1")
    for option, keeps in (("--time=0.25,0.5", lambda row: 250e6 <= row["time_ns"] - start < 500e6),
                          ("--comm=worker-1", lambda row: row["comm"] == "worker-1"),
                          (f"--tid=1,{worker['tid']}-{worker['tid'] + 1}", lambda row: row["tid"] - worker["tid"] in (0, 1)),
                          (f"--pid={worker['pid']}", lambda row: row["pid"] == worker["pid"])):
        expected = list(filter(keeps, everything))
        assert 0 < len(expected) < len(everything)
        equal(rows("events", *FP, option), expected)
        equal(sum(folded(*FP, option, "--weight=samples").values()), len(expected))


def test_events_are_kept_apart():
    path = DATA / "two-events.data"
    equal(set(pick(rows("report", path), "event")), {"cpu-clock/freq=499/"})
    equal(sum(folded(path, "--event=page-faults").values()), 8 * len(rows("events", path, "--event=page-faults")))
    assert "page-faults/period=8/" in run("report", path, "--event=cycles", status=1).stderr


def test_filter_on_what_was_not_recorded():
    assert "--sample-cpu" in run("report", *FP, "--cpu=0", status=1).stderr
    assert "--tid" in run("events", DATA / "sched.dat", "--pid=1", status=1).stderr


def test_filter_that_passes_nothing():
    for command in ("report", "folded", "events"):
        assert "passes the filters" in run(command, *FP, "--event=cpu-clock", "--comm=absent").stderr


def test_names_stay_text():
    path = Perf().attr([1]).comm(b'=a;"\x1b[1m,\n\xff').mmap("/x\x1b]0;", 0x1000, 0x1000).sample(1).save()
    equal(rows("events", path)[0]["comm"], '=a;"\x1b[1m,\n\ufffd')
    table = list(csv.DictReader(io.StringIO(run("events", path, "--format=csv").stdout)))
    equal(pick(table, "comm"), ["'=a;\"\\x1b[1m,\\x0a\ufffd"])
    equal(run("folded", path).stdout, '=a:"\\x1b[1m,\\x0a\ufffd;[x\\x1b]0:] 1\n')
    for command in ("info", "events", "report"):
        done = run(command, path)
        assert "\x1b" not in done.stdout + done.stderr


def test_command_stays_on_one_line():
    perf = Perf().attr([1]).sample(1)
    path = perf.record(80, perf.words(11) + perf.pack("II", 1, 8) + padded("a\nb")).save()
    equal(info(path)["command"], "'a\nb'")
    assert "'a\\x0ab'\n" in run("info", path).stdout


def test_bad_usage():
    for arguments in ([], ["frobnicate"], ["info"], ["info", "a", "b"], ["report", "a", "--by=colour"], ["events", "a", "--format=xml"],
                      ["folded", "a", "--time=2,1"], ["report", "a", "--tid=x"], ["info", "a", "--sysroot=/nonexistent"]):
        done = run(*arguments, status=2)
        assert done.stderr and not done.stdout
    assert "Example:" in run("stat", "--help").stdout


def test_files_that_cannot_be_used():
    os.mkdir("folder")
    for path, cause in (("absent", "No such file"), (save(b"", "empty"), "empty"), ("folder", "a folder"), ("/dev/zero", "not a regular file"),
                        (save(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(99), "perf.data"), "PNG image"),
                        (save(b"PERFILE2h", "short"), "cut off"), (save(b"PERFILE2" + b"\xff" * 200, "bad"), "header is damaged")):
        assert cause in refusal(path), (path, refusal(path))


def test_file_of_roots():
    if os.geteuid() != 0:
        raise unittest.SkipTest("only root can make a file of root's")
    os.chmod(".", 0o755)
    os.chmod(shutil.copy(DATA / "fp.data", "perf.data"), 0o600)
    program = shutil.copy(CLI, "./cli")
    assert "sudo chown" in refusal("perf.data", program=program, user=65534, env={"ASAN_OPTIONS": "detect_leaks=0"})


def test_output_that_cannot_be_written():
    with open("/dev/full", "w") as full:
        done = subprocess.run([CLI, "events", DATA / "sched.dat"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "could not be written" in done.stderr


def test_reader_that_has_seen_enough():
    reading, writing = os.pipe()
    os.close(reading)
    for arguments in (["events", DATA / "sched.dat"], ["export", DATA / "sched.dat", "--to=trace-json", "-o", "-"], ["--help"]):
        done = subprocess.run([CLI, *arguments], stdout=writing, stderr=subprocess.PIPE, restore_signals=False)
        equal((done.returncode, done.stderr), (-signal.SIGPIPE, b""))


def test_progress_on_a_terminal():
    """A server that does not answer holds the load until the line has been seen."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        environment = {**os.environ, "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}", "no_proxy": "127.0.0.1", "TERM": "xterm"}
        pid, terminal = pty.fork()
        if pid == 0:
            os.execve(CLI, [CLI, "info", DATA / "fp.data", "--debuginfod"], environment)
        shown = b""
        while b"Downloading symbols for" not in shown:
            shown += os.read(terminal, 4096)
    with contextlib.suppress(OSError):
        while True:
            shown += os.read(terminal, 4096)
    equal(os.waitpid(pid, 0)[1], 0)
    equal(shown.decode().split("\r\033[K")[-1].replace("\r", ""), run("info", DATA / "fp.data").stdout)
