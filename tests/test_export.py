"""Each export, as a reader that is not ours sees it."""
import csv
import re
import resource
import signal
import stat
import urllib.parse
from collections import Counter
from decimal import Decimal
from xml.etree import ElementTree

from cli import *
from perf_writer import *

DEMO = [DATA / "fp.data", f"--sysroot={DATA}/sysroot"]
HOSTILE = ["</text><script>alert(1)</script>", "=cmd()", "a;b", "\x1b[31m", "]]>\"'&amp;\uffff"]
SVG = "{http://www.w3.org/2000/svg}"


def export(to, *args):
    run("export", *args, f"--to={to}", "-o", "out")
    return Path("out")


def record_hostile_names():
    """Functions and threads with those names, and with one that is not UTF-8."""
    names = [name.encode() for name in HOSTILE] + [b"bad\xff"]
    os.makedirs("root/tmp")
    save(b"".join(b"%x 10 %s\n" % (0x1000 + 16 * i, name) for i, name in enumerate(names)), "root/tmp/perf-1.map")
    perf = Perf().attr([1], name="<event>").mmap("//anon", 0x1000, 0x1000)
    for i, name in enumerate(names):
        perf.comm(name, tid=10 + i).sample(1000 * (i + 1), 0x1000 + 16 * i, tid=10 + i, period=100)
    return [perf.save(), "--sysroot=root"]


def in_browser(path, script):
    """What @script returns in the SVG's document. """
    if not shutil.which("chromium"):
        raise unittest.SkipTest("chromium is not installed")
    shutil.copy(path, "flames.svg")
    save(f"""<iframe src="flames.svg" width="1000" height="4000"></iframe><pre></pre><script>
        onload = () => document.querySelector('pre').textContent =
          encodeURIComponent(JSON.stringify(frames[0].eval({json.dumps("(() => {" + script + "})()")})))</script>""", "page.html")
    page = tool("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                "--disable-component-update", "--disable-sync", "--user-data-dir=browser", "--allow-file-access-from-files",
                *(["--no-sandbox"] if os.geteuid() == 0 else []), "--dump-dom", Path("page.html").resolve().as_uri())
    return json.loads(urllib.parse.unquote(re.search("<pre>(.+?)</pre>", page)[1]))


def frames_of(path):
    """The name and the share of each frame."""
    return [(frame[0].text.split("\n")[0], float(frame.get("data-size"))) for frame in ElementTree.parse(path).find(SVG + "g")]


def test_svg_has_the_shares_of_report():
    table = rows("report", *DEMO)
    whole = sum(pick(table, "self"))
    frames = frames_of(export("svg", *DEMO))
    total = next(row["total"] for row in table if row["symbol"] == "mix")
    assert abs(sum(size for name, size in frames if name == "mix") - total / whole) < 1e-9
    assert abs(dict(frames_of(export("svg", *DEMO, "--invert")))["mix"] - table[0]["self"] / whole) < 1e-9


def test_svg_zooms_and_searches_in_a_browser():
    table = rows("report", *DEMO)
    share = next(row["total"] for row in table if row["symbol"] == "mix") / sum(pick(table, "self"))
    seen = in_browser(export("svg", *DEMO), """
        const all = [...document.getElementById('frames').children], input = document.querySelector('input');
        const named = name => all.find(frame => frame.firstChild.textContent.startsWith(name + '\\n'));
        const widths = () => ['worker-0', 'worker-1'].map(name => Math.round(named(name).children[1].getBoundingClientRect().width));
        const seen = { before: widths() }, box = named('worker-0').children[1].getBoundingClientRect();
        document.elementFromPoint(box.x + box.width / 2, box.y + 8).dispatchEvent(new MouseEvent('click', { bubbles: true }));
        seen.zoomed = widths();
        input.value = 'MIX';
        input.dispatchEvent(new Event('input'));
        seen.matched = document.getElementById('matched').textContent;
        seen.fills = ['mix', 'worker-0'].map(name => getComputedStyle(named(name).children[1]).fill == 'rgb(211, 111, 204)');
        dispatchEvent(new KeyboardEvent('keydown', { key: 'Escape' }));
        return { ...seen, after: widths(), left: document.querySelectorAll('.match').length };""")
    assert 0 < seen["before"][0] < 500 and seen["zoomed"][0] > 950 and seen["zoomed"][1] == 0, seen
    equal((seen["matched"], seen["fills"], seen["after"], seen["left"]), (f"{share:.1%} matched", [True, False], seen["before"], 0))


def test_names_stay_text_in_svg():
    path = export("svg", *record_hostile_names())
    expected = {*HOSTILE[:3], "\\x1b[31m", "]]>\"'&amp;\ufffd", "bad\ufffd", "All samples"}
    equal({name for name, _ in frames_of(path)}, expected)
    seen = in_browser(path, """
        const all = [...document.getElementById('frames').children];
        all.forEach(frame => frame.onmouseenter());
        return [document.querySelectorAll('script').length, all.map(frame => frame.lastChild.textContent)];""")
    equal((seen[0], set(seen[1])), (1, expected))


def pprof(*args):
    return tool("go", "tool", "pprof", *args, "out")


def read_top(*options):
    printed = pprof("-top", "-nodefraction=0", "-unit=ns", *options)
    return {name.removesuffix(" (inline)").removesuffix(" (partial-inline)"): (int(flat), int(cumulative))
            for flat, cumulative, name in re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.*)$", printed, re.M)}


def test_pprof_has_the_costs_of_report():
    for options in ([], ["--time=0.1,0.5", "--merge=mix"]):
        export("pprof", *DEMO, *options)
        # pprof merges the `main` of two programs.
        expected = {row["symbol"]: (row["self"], row["total"]) for row in rows("report", *DEMO, *options) if row["symbol"] not in (None, "main")}
        top = read_top()
        equal({name: top[name] for name in expected}, expected)
    export("pprof", *DEMO)
    line = rows("report", *DEMO, "--by=line")[0]
    equal(read_top("-lines")[f"{line['symbol']} {line['file']}:{line['line']}"][0], line["self"])
    equal(sum(flat for flat, _ in read_top("-tagfocus=thread=worker-0").values()), sum(folded(*DEMO, "--comm=worker-0").values()))
    assert "File: demo" in pprof("-top")


def test_names_stay_text_in_pprof():
    export("pprof", *record_hostile_names())
    equal(set(read_top()), {*HOSTILE, "\\x1b[31m", "bad\ufffd"} - {"\x1b[31m"})


def read_trace(*args):
    """The events, after checking that the slices of each track nest. Times are in nanoseconds."""
    events = json.loads(export("trace-json", *args).read_text(), parse_float=Decimal)["traceEvents"]
    open_ends = {}
    for event in sorted((event for event in events if event["ph"] == "X"), key=lambda event: event["ts"]):
        event["start"], event["length"] = int(event["ts"] * 1000), int(event["dur"] * 1000)
        ends = open_ends.setdefault((event["pid"], event["tid"]), [])
        while ends and ends[-1] <= event["start"]:
            ends.pop()
        assert not ends or event["start"] + event["length"] <= ends[-1], event
        ends.append(event["start"] + event["length"])
    return events


def test_trace_json_of_samples():
    events = read_trace(*DEMO)
    assert {"worker-0", "demo"} <= {event["args"]["name"] for event in events if event["ph"] == "M"}
    total = next(row["total"] for row in rows("report", *DEMO) if row["symbol"] == "mix")
    assert 0.85 < sum(event["length"] for event in events if event["name"] == "mix") / total < 1.15
    equal({event["name"] for event in read_trace(*record_hostile_names()) if event["ph"] == "X"}, {*HOSTILE, "bad\ufffd"})


def test_trace_json_of_a_trace():
    for options in ([], ["--time=0.1,0.2"]):
        events = read_trace(DATA / "sched.dat", *options)
        equal(sorted((int(event["ts"] * 1000), event["name"]) for event in events if event["ph"] == "i"),
              sorted(pick(rows("events", DATA / "sched.dat", *options), "time_ns", "event")))
        running = Counter()
        for event in events:
            if event["name"] == "Running":
                running[event["tid"]] += event["length"]
        equal(running, +Counter(dict(pick(rows("sched", DATA / "sched.dat", *options), "tid", "running_ns"))))
        assert any(event.get("cat") == "cpu" for event in events)


def test_trace_json_of_markers_and_counters():
    marks = ("B|7|outer", "B|7|inner", "E|7", "C|7|depth|5", "E|7")
    trace = save("".join(f"app-7 [000] ..... 1.00{i}000: tracing_mark_write: {mark}\n" for i, mark in enumerate(marks)))
    events = read_trace(trace)
    equal([(event["name"], event["length"]) for event in events if event["ph"] == "X"], [("outer", 4000000), ("inner", 1000000)])
    equal([(event["name"], event["args"]) for event in events if event["ph"] == "C"], [("depth", {"value": 5})])
    path = DATA / "stat-interval-per-cpu.data"
    expected = rows("stat", path, "--by=interval")
    values = [event["args"]["value"] for event in read_trace(path) if event["name"] == expected[-1]["event"]]
    equal([float(value) for value in values[:-1]], [row["value"] for row in expected if row["event"] == expected[-1]["event"]])
    assert "no times" in run("export", save("a;b 1\n"), "--to=trace-json", "-o", "out", status=1).stderr


def test_folded_and_csv():
    equal(export("folded", *DEMO).read_text(), run("folded", *DEMO).stdout)
    hostile = record_hostile_names()
    assert all(line.count(";") == 1 for line in export("folded", *hostile).read_text().splitlines())
    names = {row["symbol"] for row in csv.DictReader(run("report", *hostile, "--format=csv").stdout.splitlines())}
    equal(names, {*HOSTILE, "'=cmd()", "\\x1b[31m", "bad\ufffd"} - {"=cmd()", "\x1b[31m"})


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))


def test_failed_write_leaves_the_old_file():
    for command in (["export", "--to=svg"], ["export", "--to=pprof"], ["export", "--to=trace-json"], ["inject"]):
        save("old", "out")
        assert "too large" in run(*command, *DEMO, "-o", "out", status=1, preexec_fn=limit_file_size).stderr
        equal((os.listdir(), Path("out").read_text()), (["out"], "old"))


def test_what_is_replaced():
    shutil.copy(DATA / "fp.data", "perf.data")
    os.symlink("perf.data", "link")
    for command in (["export", "--to=svg"], ["inject"]):
        assert "recording itself" in run(*command, "perf.data", "-o", "link", status=1).stderr
    equal(Path("perf.data").read_bytes(), (DATA / "fp.data").read_bytes())
    os.chmod("perf.data", 0o640)
    run("export", *DEMO, "--to=folded", "-o", "link")
    equal((os.readlink("link"), stat.S_IMODE(os.stat("perf.data").st_mode)), ("perf.data", 0o640))
    equal(Path("perf.data").read_text(), run("export", *DEMO, "--to=folded", "-o", "-").stdout)
    run("export", *DEMO, "--to=svg", "-o", "missing/out", status=1)
    run("export", *DEMO, "--to=svg", status=2)
