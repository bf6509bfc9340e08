"""Whole stacks and right names, in fresh recordings of programs built here."""
import re
import socket
import time
import urllib.request
from collections import Counter

from cli import *
from perf_writer import *

SOURCE = ROOT / "tests/programs/workload.c"
HOT_LINE = next(number for number, line in enumerate(SOURCE.read_text().split("\n"), 1) if "the hot line" in line)
INLINED = "main;middle;leaf;outer;inner"


def build(*flags, compiler="gcc", source=SOURCE):
    tool(compiler, "-O2", "-g", "-fomit-frame-pointer", "-fno-optimize-sibling-calls", "-Wl,--build-id", *flags, source, "-o", "app")


def record(*command, options=("--no-buildid-cache",), copy=8192, event=("-e", "cpu-clock:u", "-F", "2999")):
    tool("perf", "record", "-o", "perf.data", *event, f"--call-graph=dwarf,{copy}", *options, "--", *(command or ["./app"]))


def hottest(*options):
    return Counter(folded("perf.data", *options)).most_common(1)[0][0]


def assert_whole(tail=INLINED, *options):
    stack = hottest(*options)
    assert stack.startswith("app;_start;") and stack.endswith(";" + tail), stack


def status(*options, name="/app"):
    return next(binary["symbols"] for binary in info("perf.data", *options)["binaries"] if name in binary["dso"])


def test_every_linker_and_layout():
    for flags in (["-fuse-ld=bfd"], ["-fuse-ld=lld"], ["-fuse-ld=mold"], ["-no-pie"], ["-Wl,-z,noseparate-code"], ["-static"], ["-gz"]):
        build(*flags)
        record()
        assert_whole()


def test_inlines_and_lines_of_gcc_and_clang():
    for compiler in ("gcc", "clang"):
        build(compiler=compiler)
        record()
        assert_whole()
        assert_whole("main;middle;leaf", "--no-inline")
        row = rows("report", "perf.data", "--by=line")[0]
        equal((row["file"], row["symbol"]), (str(SOURCE), "inner"))
        assert HOT_LINE - row["line"] in (0, 1), row


def test_rust_in_both_schemes():
    save("""
        pub struct Mixer<T>(T);
        impl Mixer<u32> {
            #[inline(always)] fn step(&mut self) { for _ in 0..40000000 { unsafe { std::ptr::write_volatile(&mut self.0, 1) } } }
        }
        #[inline(never)] fn run() { Mixer(0u32).step() }
        fn main() { run(); std::process::exit(0) }""", "app.rs")
    for flags, step in (([], r"app::Mixer<u32>::step|<app::Mixer<u32>>::step"), (["-Csymbol-mangling-version=v0"], "<app::Mixer<u32>>::step")):
        tool("rustc", "-O", "-g", *flags, "app.rs")
        record()
        assert re.match(f"app;_start;.*;app::main;app::run;({step})", hottest()), hottest()
        assert rows("report", "perf.data", "--by=line")[0]["file"].endswith(".rs")


def test_cxx_names_stay_distinct():
    save("""
        #include <functional>
        volatile int sink;
        struct Spin {
          __attribute__((noinline)) void operator()(int &n) { for (int i = 0; i < n; i++) sink = i; }
          __attribute__((noinline)) void operator()(long n) { for (int i = 0; i < n; i++) sink = 1; }
        };
        int main() { int n = 60000000; std::function<void(int &)> f = Spin(); f(n); Spin()(30000000L); }""", "app.cc")
    tool("g++", "-O0", "-g", "app.cc", "-o", "app")
    record()
    equal(set(pick(rows("report", "perf.data")[:2], "symbol")), {"Spin::operator()(int&)", "Spin::operator()(long)"})
    assert any(";main;std::function<void (int&)>::operator()(int&) const;" in stack for stack in folded("perf.data"))


def test_inlined_local_functions_stay_distinct():
    save("""
        volatile int sink;
        namespace { struct A { void run() { for (int i = 0; i < 50000000; i++) sink = i; } };
                    struct B { void run() { for (int i = 0; i < 50000000; i++) sink = -i; } }; }
        int main() {
          auto first = [] { for (int i = 0; i < 50000000; i++) sink = 1; };
          auto second = [] { for (int i = 0; i < 50000000; i++) sink = 2; };
          A().run(); B().run(); first(); second();
        }""", "app.cc")
    tool("g++", "-O2", "-g", "app.cc", "-o", "app")
    record()
    equal(sorted(pick(rows("report", "perf.data")[:4], "symbol")), ["(anonymous namespace)::A::run", "(anonymous namespace)::B::run",
          "main::{unnamed at line 6}::operator()", "main::{unnamed at line 7}::operator()"])


def test_program_replaced_while_recording():
    build()
    shutil.copy("app", "first")
    build("-Dleaf=other_leaf")
    record("sh", "-c", "mv app second; ln first app; ./app; mv second app; ./app")
    table = [row for row in rows("events", "perf.data", "--no-inline") if row["dso"].endswith("/app")]
    equal({row["symbol"] for row in table if row["pid"] == table[0]["pid"]}, {None})
    assert "other_leaf" in {row["symbol"] for row in table if row["pid"] == table[-1]["pid"]}


def test_given_file_does_not_displace_the_one_that_ran():
    build("-Dleaf=other_leaf")
    os.mkdir("elsewhere")
    os.rename("app", "elsewhere/app")
    build()
    record(options=["-z", "--no-buildid-cache"])
    assert_whole(INLINED, "--symbols=elsewhere/app")
    os.rename("app", "elsewhere/app")
    assert_whole(INLINED, "--sysroot=elsewhere")


def test_only_part_of_the_debug_sections():
    build("-fno-asynchronous-unwind-tables")
    record()
    tool("objcopy", "--strip-all", "--keep-section=.debug_*", "app", "no-symbols")
    tool("objcopy", "--strip-debug", "--keep-section=.debug_frame", "app")
    assert_whole("main;middle;leaf")
    os.rename("no-symbols", "app")
    assert hottest().endswith(INLINED)


def test_code_without_rules_or_frame_pointers_has_no_false_root():
    build("-fno-asynchronous-unwind-tables", "-g0")
    record()
    equal(hottest(), "app;[truncated];leaf")


def test_through_a_signal_frame():
    build()
    record("./app", "signal", copy=32768)
    assert re.fullmatch(r"app;_start;.*;main;interrupted;.*raise.*;handler;leaf;outer;inner", hottest()), hottest()


def test_fork_without_exec():
    build()
    record("./app", "fork")
    assert_whole()


def test_stubs_and_vdso():
    for linker in ("-fuse-ld=bfd", "-fuse-ld=lld", "-fuse-ld=mold", "-static"):
        build(linker, source=ROOT / "tests/programs/stub-fault.c")
        record(event=("-e", "page-faults:u", "-c", "1"))
        in_stub = [row for row in rows("events", "perf.data", "--stack") if row["symbol"] == "strlen@plt"]
        build(linker)
        record("./app", "stubs")
        in_vdso = [row for row in rows("events", "perf.data", "--stack") if row["dso"] == "[vdso]"]
        assert in_stub and any("clock_gettime" in (row["symbol"] or "") for row in in_vdso), (linker, in_stub)
        for row in in_stub + in_vdso:
            names = pick(row["stack"], "symbol")
            assert "call_out" in names and names[-1] == "_start", (linker, names)


def test_stack_deeper_than_its_copy():
    build()
    record("./app", "deep", copy=2048)
    assert hottest().startswith("app;[truncated];recurse;recurse;")
    assert "deeper than their copies" in run("report", "perf.data").stderr
    record("./app", "deep", copy=65528)
    assert_whole("main;" + "recurse;" * 101 + "leaf;outer;inner")


def test_debug_frame_and_frame_pointers_stand_in_for_eh_frame():
    build("-fno-asynchronous-unwind-tables")
    record()
    assert_whole()
    build("-fno-asynchronous-unwind-tables", "-g0", "-O0", "-fno-omit-frame-pointer")
    record()
    assert_whole("main;middle;leaf")


def test_fully_stripped():
    for flags in ([], ["-static"]):
        build(*flags)
        record()
        address = re.search(r"0*(\w+) t leaf", tool("nm", "app"))[1]
        tool("strip", "app")
        assert hottest().endswith(f";app+0x{address}") and "truncated" not in hottest(), hottest()
        equal((status(), rows("report", "perf.data")[0]["symbol"]), ("stripped", None))


def split_off(debug="app.debug"):
    tool("objcopy", "--only-keep-debug", "app", debug)
    tool("strip", "app")


def test_debug_link():
    for flags in ([], ["-Wl,--build-id=none"]):
        build(*flags)
        os.makedirs(".debug", exist_ok=True)
        split_off(".debug/app.debug")
        tool("objcopy", "--add-gnu-debuglink=.debug/app.debug", "app")
        record()
        assert_whole()
        tool("gcc", "-O1", "-g", *flags, SOURCE, "-o", ".debug/app.debug")
        equal(status(), "stripped")


def test_dwz():
    build()
    shutil.copy("app", "twin")
    tool("dwz", "-m", "shared.debug", "app", "twin")
    record()
    assert_whole()
    os.remove("shared.debug")
    os.mkfifo("shared.debug")
    assert_whole("main;middle;leaf")


def test_mini_debug_info():
    build("-g0")
    split_off()
    tool("xz", "app.debug")
    tool("objcopy", "--add-section", ".gnu_debugdata=app.debug.xz", "app")
    record()
    assert_whole("main;middle;leaf")


def test_stripped_copy_does_not_hide_a_richer_one():
    build()
    record(options=())
    tool("cp", "app", "copy")
    tool("strip", "copy")
    os.rename("copy", "app")
    assert_whole()


def test_deleted_program_from_an_unpacked_archive():
    build()
    record(options=())
    os.remove("app")
    os.rename(".debug", "archive")
    equal(status(), "missing")
    assert_whole(INLINED, "--sysroot=archive")


def test_debug_file_alone_gives_names():
    for linker in ("bfd", "lld"):
        build(f"-fuse-ld={linker}")
        record()
        split_off("kept")
        os.remove("app")
        assert hottest("--symbols=kept").endswith("leaf;outer;inner")


def test_rebuilt_without_a_recorded_build_id():
    build()
    record(options=["-z", "--no-buildid-cache"])
    assert_whole()
    time.sleep(1.1)
    build("-O1")
    equal(status(), "mismatch")
    equal(rows("report", "-", stdin=open("perf.data"))[0]["symbol"], None)


def test_debuginfod():
    build()
    record()
    os.mkdir("served")
    split_off("served/app.debug")
    os.rename("app", "served/app")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    if not shutil.which("debuginfod"):
        raise unittest.SkipTest("debuginfod is not installed")
    server = subprocess.Popen(["debuginfod", "-F", f"-p{port}", "-d:memory:", "served"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        url = f"http://127.0.0.1:{port}"
        build_id = next(binary["build_id"] for binary in info("perf.data")["binaries"] if binary["dso"].endswith("/app"))
        for kind in ("debuginfo", "executable"):
            for _ in range(100):
                try:
                    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/buildid/{build_id}/{kind}").close()
                    break
                except OSError:
                    time.sleep(0.1)
        env = {**os.environ, "DEBUGINFOD_URLS": url, "no_proxy": "127.0.0.1"}
        assert not any("leaf" in stack for stack in folded("perf.data", env=env))
        assert any(stack.endswith(INLINED) for stack in folded("perf.data", "--debuginfod", env=env))
    finally:
        server.kill()
    assert_whole()


def test_vmlinux_only_when_it_matches():
    save("_text: .skip 256\nschedule: .skip 16\n", "kernel.s")
    tool("gcc", "-nostdlib", "-static", "-e0", "-Wl,--build-id=0x0123abcd", "kernel.s", "-o", "vmlinux")
    for build_id, expected in ((b"\x01\x23\xab\xcd", "schedule"), (b"\x01\x23\xab\xce", None)):
        text = 0xffffffff9a000000
        path = Perf().attr([1]).mmap("[kernel.kallsyms]_text", text, 0x100000, text, pid=-1, build_id=build_id).sample(1, text + 256, mode=1).save()
        equal(pick(rows("events", path, "--symbols=vmlinux"), "symbol"), [expected])


def test_perf_map():
    save("10000 20 LazyCompile: first.js:1\n10040 10 second\n", "perf-77.map")
    perf = Perf().attr([1]).mmap("//anon", 0x10000, 0x1000, 0x10000, pid=77).mmap("//anon", 0x10000, 0x1000, pid=78)
    path = perf.sample(1, 0x10004, pid=77).sample(2, 0x10030, pid=77).sample(3, 0x10044, pid=77).sample(4, 0x10004, pid=78).save()
    equal(pick(rows("events", path), "symbol"), ["LazyCompile: first.js:1", None, "second", None])
    assert "ambiguous" not in run("report", path).stderr
    save("10000 20 old\n10000 8 new\n", "perf-77.map")
    equal(rows("events", path)[0]["symbol"], "new")
    assert "ambiguous" in run("report", path).stderr


def test_forked_child_has_its_own_perf_map():
    save("10000 20 inherited\n10040 10 of_parent\n", "perf-77.map")
    save("10040 10 of_child\n", "perf-78.map")
    perf = Perf().attr([1]).mmap("//anon", 0x10000, 0x1000, pid=77).fork(78, 77, time=1)
    path = perf.sample(2, 0x10044, pid=77).sample(3, 0x10044, pid=78).sample(4, 0x10004, pid=78).save()
    equal(pick(rows("events", path), "symbol"), ["of_parent", "of_child", "inherited"])
    # Memory of its own does not hide what it inherited, and neither does a change of permissions.
    for start in (0x20000, 0x10000):
        for mapped_at in (2, 5):
            perf = Perf().attr([1]).mmap("//anon", 0x10000, 0x1000, pid=77).fork(78, 77, time=1)
            path = perf.mmap("//anon", start, 0x1000, pid=78, time=mapped_at).sample(4, 0x10004, pid=78).save()
            equal(pick(rows("events", path), "symbol"), ["inherited"])


def test_jitdump_goes_by_time():
    def load(time, name, index):
        body = struct.pack("<IIQQQQ", 7, 7, 0x10000, 0x10000, 16, index) + name + b"\0" + bytes(16)
        return struct.pack("<IIQ", 0, 16 + len(body), time) + body

    move = struct.pack("<IIQIIQQQQQ", 1, 64, 30, 7, 7, 0x10100, 0x10000, 0x10100, 16, 2)
    save(struct.pack("<IIIIIIQQ", 0x4a695444, 1, 40, 62, 0, 7, 0, 0) + load(10, b"old", 1) + load(20, b"new", 2) + move, "jit-7.dump")
    for is_monotonic, expected in ((True, [None, "old", "new", "new"]), (False, ["new"] * 4)):
        perf = Perf().attr([1], flags=[25] * is_monotonic, clock=1).mmap("/run/jit-7.dump", 0x1000, 0x1000, pid=7).mmap("//anon", 0x10000, 0x1000, pid=7)
        perf.mmap("//anon", 0x10000, 0x1000, pid=7, time=16)
        path = perf.sample(5, 0x10004, pid=7).sample(17, 0x10004, pid=7).sample(25, 0x10004, pid=7).sample(35, 0x10104, pid=7).save()
        equal(pick(rows("events", path), "symbol"), expected)
        equal(status(name="jit-7"), "names" if is_monotonic else "ambiguous")


def test_node():
    save("function hotLoop() { let x = 0; for (let i = 0; i < 3e8; i++) x ^= i; return x }\nfunction caller() { return hotLoop() + 1 }\ncaller()", "app.js")
    for flag in ("--perf-basic-prof", "--perf-prof"):
        record("node", flag, "app.js", options=["-k", "mono", "--no-buildid-cache"], copy=16384)
        try:
            assert re.search(r"node::Start.*hotLoop", hottest()), hottest()
        finally:
            Path(f"/tmp/perf-{rows('events', 'perf.data')[0]['pid']}.map").unlink(missing_ok=True)


def test_large_program_reaches_its_root_as_often_as_in_perf():
    record("/usr/bin/python3", "-c", "import json, re; [re.findall('a+', json.dumps(list(range(3000)))) for _ in range(500)]")
    ours = sum(weight for stack, weight in folded("perf.data", "--weight=samples").items() if stack.split(";")[1] == "_start")
    stacks = tool("perf", "script", "--no-inline", "-F", "ip,sym").strip().split("\n\n")
    assert ours >= sum(stack.split()[-1:] == ["_start"] for stack in stacks) > 50
