"""Recordings saved anew, read back by us and by perf."""
import re
import stat

from cli import *
from perf_writer import *
from test_stacks import build

SYSROOT = f"--sysroot={DATA}/sysroot"
KEYS = ("time_ns", "cpu", "pid", "tid", "comm", "event", "period", "symbol", "fields")


def inject(path, *options, **more):
    run("inject", path, *options, SYSROOT, "-o", "out.data", **more)
    header = Path("out.data").read_bytes()[8:16]
    assert 104 in (header[0], header[7])
    return "out.data"


def events(path, *options):
    return pick(rows("events", path, SYSROOT, *options), *KEYS)


def script(path, *options):
    return sorted(tool("perf", "script", "--force", "--ns", "-G", "-F", "comm,tid,time,period,event,ip", "-i", path, *options).splitlines())


def test_every_layout_becomes_a_plain_file():
    for name in ("pipe.data", "pipe-zstd.data", "pipe-tracepoints.data", "threads.data", "overwrite.data", "group-read.data", "killed.data", "lost.data", "new-deferred.data"):
        equal((name, events(inject(DATA / name))), (name, events(DATA / name)))
        equal((info("out.data")["damaged"], info("out.data")["lost"]), (False, info(DATA / name)["lost"]))
        if name == "killed.data":
            equal(len(script("out.data")), len(events("out.data")))
        elif name != "new-deferred.data":
            equal((name, script("out.data")), (name, script(DATA / name)))
    equal(stat.S_IMODE(os.stat("out.data").st_mode), 0o600)


def test_cut_keeps_its_own_dropped_samples():
    perf, second = Perf().attr([1], read_format=READ_LOST), 10**9
    for number in range(1, 4):
        perf.sample(number * second).notice(13, perf.words(10**number), number * second + 1)
    equal(info(inject(perf.notice(13, perf.words(7)).save(), "--time=0,1.5"))["lost"], 110)


def test_counters_are_saved_whole():
    path = DATA / "stat-interval-per-cpu.data"
    equal(rows("stat", inject(path), "--by=cpu,interval"), rows("stat", path, "--by=cpu,interval"))
    assert "only be saved whole" in run("inject", path, "--time=0,0.1", "-o", "out.data", status=1).stderr


def test_selections():
    tid = rows("report", DATA / "fp.data", "--by=thread")[0]["tid"]
    for name, options in (("fp.data", ["--time=0.2,0.6"]), ("fp.data", [f"--tid={tid}"]), ("fp.data", ["--comm=worker-0"]),
                          ("two-events.data", ["--event=page-faults"]), ("switch-events-system.data", ["--cpu=1"]),
                          ("pipe-zstd.data", ["--time=0.1,0.3"]), ("overwrite.data", ["--time=0.01,0.05"])):
        expected = events(DATA / name, *options)
        assert 0 < len(expected) < len(events(DATA / name)), (name, options)
        equal((name, events(inject(DATA / name, *options))), (name, expected))
        equal(len(script("out.data")), len(expected))
    equal(folded(inject(DATA / "fp.data", "--drop=mix"), SYSROOT), folded(DATA / "fp.data", SYSROOT, "--drop=mix"))


def test_group_is_not_charged_with_what_was_cut():
    path = DATA / "group-read.data"
    expected = events(path, "--time=0.2,0.5")
    equal(events(inject(path, "--time=0.2,0.5")), expected)
    assert expected and set(script("out.data")) < set(script(path))


def test_other_byte_order():
    perf = Perf(">").attr([1], name="cpu-clock").comm("app")
    for time_ns in range(1, 5):
        perf.sample(time_ns * 10**9, period=time_ns)
    equal(pick(rows("events", inject(perf.save(), "--time=1,3")), "comm", "event", "period"), [("app", "cpu-clock", 2), ("app", "cpu-clock", 3)])


def test_newer_attrs_are_shortened_for_an_older_perf():
    equal(len(script(inject(Perf().attr([1], size=144, name="cpu-clock").comm("app").sample(1000).save()))), 1)


def test_build_ids_for_a_piped_recording():
    build()
    piped = subprocess.run(["sh", "-c", "perf record -q -e cpu-clock:u -o - ./app"], capture_output=True).stdout
    if not piped:
        raise unittest.SkipTest("perf cannot record here")
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", "app"))[1]
    inject("-", input=piped)
    assert build_id not in tool("perf", "buildid-list", "-i", "out.data")
    inject("-", "--build-ids", input=piped)
    assert f"{build_id} {os.getcwd()}/app" in tool("perf", "buildid-list", "-i", "out.data")
    assert re.search(r"\] leaf", tool("perf", "report", "--stdio", "-i", "out.data"))
    # With its ID, the binary is known wherever it goes, and a rebuilt one is not taken for it.
    os.rename("app", "moved")
    build("-Dleaf=other_leaf")
    equal(rows("report", "out.data")[0]["symbol"], None)
    equal(rows("report", "out.data", "--symbols=moved")[0]["symbol"], "inner")


def test_binary_rebuilt_before_saving_gets_no_id():
    build()
    tool("perf", "record", "-z", "-e", "cpu-clock:u", "-o", "perf.data", "./app")
    shutil.move("app", "first")
    os.link("first", "app")
    with open("app", "ab") as file:
        file.write(b"changed")
    os.utime("perf.data", (0, os.stat("app").st_mtime - 10))
    equal(rows("report", inject("perf.data", "--build-ids"))[0]["symbol"], None)


def test_to_a_pipe_and_refusals():
    piped = subprocess.run([CLI, "inject", DATA / "fp.data", "--time=0.2,0.6", "-o", "-"], capture_output=True).stdout
    equal(len(script(save(piped))), len(events(DATA / "fp.data", "--time=0.2,0.6")))
    assert "Only a perf.data" in run("inject", DATA / "sched.dat", "-o", "out.data", status=1).stderr
    traced = Perf().attr([1]).sample(1).record(71, bytes(40)).save()
    assert "hardware trace" in run("inject", traced, "-o", "out.data", status=1).stderr
    assert not os.path.exists("out.data")
