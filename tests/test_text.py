import gzip
import re

from cli import *

FOLDED = "my app;main;std::map<int, int>::at(int const&) 12\nmy app;main;Thread 1 5\nmy app;read_[k] 3\n"
SCRIPT = """\
a 1 b:2  10/11 [003] 5.000001000:     250 cpu-clock:u: 
\t  4005 inner+0x5 (inlined)
\t  4005 std::function<void (int&)>::operator()(int&) const+0x5 (/opt/my app (deleted))
  source.c:12
\t  4100 [unknown] (/lib/libc.so.6)

          other    12 [000] 4.500000:      50 cpu-clock:u:  ffff8100 clear_page+0x7 ([kernel.kallsyms])
"""
FTRACE = """\
# tracer: nop
  Web Content-42    (   40) [001] d..2.  10.000002: sched_waking: comm=a b pid=7 prio=120 target_cpu=003
  Web Content-42    (   40) [001] d..2.  10.000003: <stack trace>
 => try_to_wake_up
 => futex_wake+0x12/0x80
CPU:1 [LOST 9 EVENTS]
   kworker/1:1-7    (-------) [001] .....  10.000009: sys_read(fd: 3, count: 1)
   kworker/1:1-7    (-------) [001] .....  10.000010: tracing_mark_write: two
lines
"""


def everything(data):
    path = save(data)
    summary = info(path)
    return rows("events", path, "--stack"), summary["format"], summary["lost"], summary["damaged"]


def test_folded_round_trip():
    path = save(FOLDED)
    equal(sorted(run("folded", path).stdout.splitlines()), sorted(FOLDED.splitlines()))
    equal(folded(path, "--weight=samples"), folded(path))
    equal(info(path)["samples"], 20)


def test_perf_script():
    table = rows("events", save(SCRIPT), "--stack")
    equal(pick(table, "time_ns", "comm", "pid", "tid", "cpu", "period", "event"),
          [(4500000000, "other", None, 12, 0, 50, "cpu-clock:u"), (5000001000, "a 1 b:2", 10, 11, 3, 250, "cpu-clock:u")])
    equal([pick(row["stack"], "symbol", "dso") for row in table], [
        [("clear_page", "[kernel.kallsyms]")],
        [("inner", "/opt/my app (deleted)"), ("std::function<void (int&)>::operator()(int&) const", "/opt/my app (deleted)"), (None, "/lib/libc.so.6")]])


def test_ftrace():
    table, _, lost, damaged = everything(FTRACE)
    equal(pick(table, "comm", "pid", "event"), [("Web Content", 40, "sched_waking"), ("kworker/1:1", None, "sys_enter_read"), ("kworker/1:1", None, "print")])
    equal(table[0]["fields"], {"comm": "a b", "pid": 7, "prio": 120, "target_cpu": 3})
    equal((pick(table[0]["stack"], "symbol"), lost, damaged), (["try_to_wake_up", "futex_wake"], 9, False))


def test_function_graph():
    text = (" 0)  sh-1  =>  cat-2\n ------------------------------------------\n\n"
            "  1.000000 |   0)               |  outer() {\n"
            "  1.000001 |   0) + 12.500 us   |    leaf();\n"
            "  1.000005 |   1)    ping-9    |               |  /* tick: n=1 */\n"
            "  1.000020 |   0) + 20.000 us   |  }\n")
    equal(pick(everything(text)[0], "time_ns", "tid", "event"),
          [(1000000000, 2, "funcgraph_entry"), (1000001000, 2, "funcgraph_entry"), (1000005000, 9, "tick"),
           (1000013500, 2, "funcgraph_exit"), (1000020000, 2, "funcgraph_exit")])


def test_ways_of_saving_make_no_difference():
    for text in (FOLDED, SCRIPT, FTRACE):
        data, middle = text.encode(), len(text) // 2
        expected = everything(data)
        for variant in (data.replace(b"\n", b"\r\n"), data.replace(b"\n", b"\r"), b"\xef\xbb\xbf" + data, data.rstrip(),
                        b"\n\n" + data.replace(b"\n", b" \n\n"), b"Nightly run, as mailed\n# by the build\n" + data,
                        b"Profile of 2026\n\n" + data, gzip.compress(data), gzip.compress(data[:middle]) + gzip.compress(data[middle:])):
            equal(everything(variant), expected)
        equal(rows("events", "-", "--stack", input=data), expected[0])


def test_lines_that_are_not_understood_are_reported():
    done = run("folded", save("a;b 1\na;c\na;d 2\n"))
    equal(done.stdout, "a;b 1\na;d 2\n")
    assert "1 line could not be understood: line 2." in done.stderr


def test_stacks_are_never_dropped_in_silence():
    equal(folded(save("#1 worker;a 5\nmain;b 2\n")), {"#1 worker;a": 5, "main;b": 2})
    assert "line 1." in run("folded", save("main;a 1,500\nmain;b 20\n")).stderr
    assert "taken for a heading" in run("folded", save("GC Thread#0 7\n\nmain;b 20\n")).stderr
    assert "sum is below" in refusal(save(f"a;b {2**63 - 1}\na;c 5\n"))
    assert "7 events that the header announces" in run("events", save("# entries-in-buffer/entries-written: 8/8\na-1 [000] 1.0: e: x\n")).stderr


def test_one_line_calls_of_trace_cmd():
    table = rows("events", save("a-1 [000] 1.000000: funcgraph_entry:      + 12.5 us   |    leaf();\n"))
    equal(pick(table, "time_ns", "event"), [(1000000000, "funcgraph_entry"), (1000012500, "funcgraph_exit")])


def test_cut_gzip_keeps_whole_lines():
    data = gzip.compress("".join(f"main;f{i * 7919 % 10007} 1000\n" for i in range(5000)).encode())
    path = save(data[:len(data) // 2])
    equal(set(folded(path).values()), {1000})
    assert "cut short" in info(path)["warnings"][0]


def test_ambiguous_text_is_refused():
    assert "Line 2 has the weight 0.5" in refusal(save("a;b 1\na;c 0.5\n"))
    assert "two weights" in refusal(save("a;b 10 12\na;c 3 0\na;d 0 4\n"))
    assert "UTF-16" in refusal(save(FOLDED.encode("utf-16")))
    assert "This is text, but not" in refusal(save("Dear all,\nthe meeting is in room 12\nSee you\n"))


def test_shared_texts_have_the_right_totals():
    paths = sorted(SHARED.glob("corpus/*/text/*"))
    if not paths:
        raise unittest.SkipTest("there is no shared corpus")
    for path in paths:
        lines = [line for line in path.read_text(errors="replace").split("\n") if line.strip() and not line.startswith("#")]
        summary = info(path)
        assert not summary["damaged"], path
        if summary["format"] == "folded":
            equal(sum(folded(path).values()), sum(int(line.split()[-1]) for line in lines))
        elif summary["format"] == "perf script":
            stacks = pick(rows("events", path, "--stack"), "stack")
            equal((len(stacks), sum(map(len, stacks))), (sum(not line[0].isspace() for line in lines), sum(line[0].isspace() for line in lines)))
        else:
            equal(summary["events"], sum(bool(re.search(r"\d\.\d{6}(:| \|)", line)) + line.endswith("();") for line in lines))
