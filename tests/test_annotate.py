"""Costs by line and by instruction, against perf and objdump."""
import re
import socket
import time
from collections import Counter

from cli import *
from perf_writer import *
from test_stacks import HOT_LINE, SOURCE, build, record

DEMO = [DATA / "fp.data", f"--sysroot={DATA}/sysroot"]


def annotate(symbol, *options, path="perf.data"):
    return rows("annotate", path, symbol, *options)


def costs(table, key, column="self"):
    counter = Counter()
    for row in table:
        counter[row[key]] += row[column]
    return +counter


def line_of(text):
    return next(number for number, line in enumerate(SOURCE.read_text().split("\n"), 1) if text in line)


def sample_at(binary, *addresses):
    """One sample at each address of a binary whose addresses are its offsets."""
    perf = Perf().attr([1]).mmap(Path(binary).resolve(), 0x400000, 0x400000, inode=os.stat(binary).st_ino)
    for time_ns, address in enumerate(addresses, 1):
        perf.sample(time_ns, 0x400000 + address)
    return perf.save()


def address_of(symbol, binary="app"):
    return int(re.search(rf"^(\w+) . {symbol}$", tool("nm", binary), re.M)[1], 16)


def test_instructions_agree_with_perf():
    build()
    record("./app", "stubs")
    for symbol in ("call_out", "leaf"):
        if symbol == "leaf":
            record()
        printed = tool("perf", "annotate", "--stdio", "--show-total-period", "-i", "perf.data", "-s", symbol)
        theirs = {int(address, 16): int(period) for period, address in re.findall(r"^ +(\d+) +: +([0-9a-f]+): ", printed, re.M)}
        table = annotate(symbol, "--asm", "--no-inline")
        assert len(theirs) > 8 and any(theirs.values())
        equal(dict(pick(table, "address", "self")), theirs)


def test_lines_agree_with_perf():
    build()
    record()
    printed = tool("perf", "report", "--stdio", "--no-children", "-g", "none", "-F", "period,srcline", "-S", "leaf", "-i", "perf.data")
    theirs = Counter()
    for period, line in re.findall(r"^ +(\d+) +workload\.c:(\d+)", printed, re.M):
        theirs[int(line)] += int(period)
    assert theirs[HOT_LINE] > 0
    equal(costs(annotate("leaf", "--no-inline"), "line"), theirs)


def test_lines_and_instructions_add_up():
    for filters in ([], ["--no-inline"], ["--merge=mix"], ["--time=0.1,0.5"]):
        for function in rows("report", *DEMO, *filters)[:4]:
            for form in ([], ["--asm"]):
                table = rows("annotate", *DEMO, function["symbol"] or f"[{Path(function['dso']).name.strip('[]')}]", *filters, *form)
                equal((function, form, sum(pick(table, "self")), sum(pick(table, "samples"))), (function, form, function["self"], function["samples"]))
                assert max(pick(table, "total")) <= function["total"]


def test_inlined_code_is_credited_to_its_own_lines_and_its_calls():
    for compiler in ("gcc", "clang"):
        build(compiler=compiler)
        record()
        inner = annotate("inner")
        whole = sum(pick(inner, "self"))
        assert set(costs(inner, "line")) <= {HOT_LINE - 1, HOT_LINE, None} and whole > 0
        assert "the hot line" in next(row["text"] for row in inner if row["line"] == HOT_LINE)
        for symbol, call, callee in (("outer", "inner (x) + 1", "inner"), ("leaf", "outer (sink)", "outer"), ("middle", "  leaf ();", "leaf")):
            row = max(annotate(symbol), key=lambda row: row["total"])
            equal((row["line"], row["callee"]), (line_of(call), callee))
            assert row["total"] - row["self"] >= whole
        assert {row["inlined"] for row in annotate("leaf", "--asm") if row["total"] > row["self"]} <= {"inner", "outer"}


def test_recursion_counts_once():
    build()
    record("./app", "deep", copy=65528)
    total = next(row["total"] for row in rows("report", "perf.data") if row["symbol"] == "recurse")
    assert total * 0.9 < costs(annotate("recurse"), "line", "total")[line_of("recurse (depth - 1)")] <= total


def test_calls_and_jumps_are_named():
    for flags, name in (([], "strlen@plt"), (["-fno-plt"], "strlen")):
        build(*flags)
        texts = pick(annotate("call_out", "--asm", path=sample_at("app", address_of("call_out"))), "text")
        assert any(re.fullmatch(rf"(call|bl).*<{name}>", text) for text in texts) or os.uname().machine != "x86_64", texts
        assert any(re.search(r" <\+0x[0-9a-f]+>$", text) for text in texts), texts


def test_aarch64():
    save("""
        __attribute__((noinline)) int step(int x) { return x * 31 + 7; }
        int walk(int n, int (*other)(int)) {
          int sum = 0;
          while (n-- > 0)
            sum += step(sum) + other(n);
          return sum;
        }""", "walk.c")
    tool("clang", "--target=aarch64-linux-gnu", "-O1", "-g", "-nostdlib", "-fuse-ld=lld", "-static-pie", "-Wl,-z,separate-code,-e,walk", "walk.c", "-o", "app")
    start = address_of("walk")
    table = annotate("walk", "--asm", path=sample_at("app", start + 8, start + 8))
    equal(pick(table, "address"), list(range(start, start + 4 * len(table), 4)))
    equal(costs(table, "address"), {start + 8: 2})
    assert next(row for row in table if re.fullmatch(r"bl +#0x\w+ <step>", row["text"]))["line"] == 6
    assert any(re.fullmatch(r"b\.\w+ +#0x\w+ <\+0x\w+>", row["text"]) for row in table), pick(table, "text")
    assert "↑" in run("annotate", "perf.data", "walk", "--asm").stdout


def test_vector_instructions_keep_their_bounds():
    save("""
        .globl main
        .type main,@function
        main: vpcmpeqb 64(%rdi,%rax),%zmm16,%k1
        kmovq %k1,%rax
        vpternlogd $0xfe,0x1234(%rip),%ymm17,%ymm18
        vpdpbusd (%rsp),%zmm1,%zmm2
        vpshufd $3,%ymm20,%ymm21
        vpcompressb %zmm3,%zmm4{%k1}
        vzeroupper
        ret
        .size main,.-main""", "app.s")
    tool("clang", "--target=x86_64-linux-gnu", "-nostdlib", "-fuse-ld=lld", "-static-pie", "-Wl,-z,separate-code,-e,main", "app.s", "-o", "app")
    if os.uname().machine != "x86_64":
        raise unittest.SkipTest("objdump is for another processor")
    theirs = [int(address, 16) for address in re.findall(r"^ +(\w+):\t", tool("objdump", "-d", "--no-show-raw-insn", "app"), re.M)]
    equal(pick(annotate("main", "--asm", path=sample_at("app", address_of("main"))), "address"), theirs[:8])


def build_copy(text=None):
    os.makedirs("old/src", exist_ok=True)
    save(text or SOURCE.read_bytes(), "old/src/app.c")
    tool("gcc", "-O2", "-g", Path("old/src/app.c").resolve(), "-o", "app")
    return sample_at("app", *range(address_of("leaf"), address_of("leaf") + 40))


def test_line_ends_and_byte_order_mark():
    build_copy()
    clean = annotate("inner")
    for text in (b"\xef\xbb\xbf" + SOURCE.read_bytes().replace(b"\n", b"\r\n"), SOURCE.read_bytes().replace(b"\n", b"\r")):
        build_copy(text)
        equal(annotate("inner"), clean)


def test_moved_sources():
    build_copy()
    expected = pick(annotate("inner"), "line", "text", "self")
    os.rename("old", "new")
    assert "app.c was not found" in run("annotate", "perf.data", "inner").stderr
    equal(costs(annotate("inner"), "line"), Counter({line: cost for line, _, cost in expected if cost}))
    for option in (f"--source-map={os.getcwd()}/old=new", "--source-dir=new", "--source-dir=new/src"):
        equal(pick(annotate("inner", option), "line", "text", "self"), expected)
    assert "not found" in run("annotate", "perf.data", "inner", f"--source-map={os.getcwd()}/ol=ne").stderr
    run("annotate", "perf.data", "inner", "--source-map=new", status=2)


def test_newer_source():
    build_copy()
    assert "newer" not in run("annotate", "perf.data", "inner").stderr
    os.utime("old/src/app.c", ns=(0, os.stat("app").st_mtime_ns + 1000))
    assert "is newer than the binary" in run("annotate", "perf.data", "inner").stderr


def test_source_that_is_no_text_file():
    build_copy()
    os.remove("old/src/app.c")
    os.mkfifo("old/src/app.c")
    assert "not found" in run("annotate", "perf.data", "inner").stderr
    os.remove("old/src/app.c")
    save(b"\x1b[2J\xff\0=cmd()" * 1000 + b"\n\x1b]0;title\x07" * 40, "old/src/app.c")
    for form in ([], ["--asm"]):
        printed = run("annotate", "perf.data", "inner", *form).stdout
        assert "title" in printed and not re.search("[\x00-\x09\x0b-\x1f]", printed)


def test_choice_of_function():
    assert "No selected sample has" in run("annotate", *DEMO, "absent", status=1).stderr
    run("annotate", *DEMO, "mix", "--dso=libc.so.6", status=1)
    assert rows("annotate", *DEMO, "mix", "--dso=demo")
    assert "only names" in run("annotate", save("a;b 1\n"), "b", status=1).stderr


def test_sources_from_debuginfod():
    if not shutil.which("debuginfod"):
        raise unittest.SkipTest("debuginfod is not installed")
    build_copy()
    expected = annotate("inner")
    # The server keeps sources at the path that they were compiled at, so a package stands in for its disk.
    os.makedirs(f"package{os.getcwd()}/old/src")
    shutil.copy("app", "package")
    os.rename("old/src/app.c", f"package{os.getcwd()}/old/src/app.c")
    os.mkdir("served")
    tool("tar", "-cf", "served/app.tar", "-C", "package", ".")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen(["debuginfod", "-Z.tar", f"-p{port}", "-d:memory:", "served"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        env = {**os.environ, "DEBUGINFOD_URLS": f"http://127.0.0.1:{port}", "no_proxy": "127.0.0.1"}
        for attempt in range(100):
            env["DEBUGINFOD_CACHE_PATH"] = f"cache-{attempt}"
            table = rows("annotate", "perf.data", "inner", "--debuginfod", env=env)
            if table == expected:
                break
            time.sleep(0.2)
        equal(table, expected)
        assert "not found" in run("annotate", "perf.data", "inner", env=env).stderr
    finally:
        server.kill()
