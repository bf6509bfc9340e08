"""What is installed beside the programs. The whole build must be up to date."""
import atexit
import functools
import gettext
import html
import re
import tempfile

from cli import *

ID = "io.github.emberline.Emberline"
BUILD = Path(os.environ["G_TEST_BUILDDIR"]).parent


@functools.cache
def prefix():
    stage = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, stage)
    tool("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage)
    found = next(stage.rglob("bin/emberline")).parent.parent

    # With a destdir, meson leaves these steps to the package manager.
    tool("update-mime-database", found / "share/mime")
    tool("update-desktop-database", found / "share/applications")
    if not (Path("/") / found.relative_to(stage) / f"share/glib-2.0/schemas/{ID}.gschema.xml").exists():
        unfinished = run(program=found / "bin/emberline", env={"XDG_DATA_DIRS": f"{found}/share"}, status=1)
        assert "glib-compile-schemas" in unfinished.stderr
    tool("glib-compile-schemas", "--strict", found / "share/glib-2.0/schemas")
    service = found / f"share/dbus-1/services/{ID}.service"
    service.write_text(service.read_text().replace("Exec=", f"Exec={stage}"))
    return found


def commands():
    found = re.findall(r"^  (\w+) ", run("--help").stdout, re.M)
    assert len(found) >= 15
    return found


def test_metadata():
    share = prefix() / "share"
    equal(tool("desktop-file-validate", share / f"applications/{ID}.desktop"), "")
    metainfo = share / f"metainfo/{ID}.metainfo.xml"
    tool("appstreamcli", "validate", "--no-net", metainfo)
    text = metainfo.read_text()
    assert f'<release version="{run("--version").stdout.split()[1]}"' in text
    screenshots = re.findall(r"/main/(\S+\.png)<", text)
    assert screenshots and all((ROOT / path).read_bytes().startswith(b"\x89PNG") for path in screenshots)
    tool("xmllint", "--noout", share / f"icons/hicolor/scalable/apps/{ID}.svg", share / f"icons/hicolor/symbolic/apps/{ID}-symbolic.svg")
    manifest = json.loads((ROOT / f"flatpak/{ID}.json").read_text())
    for source in (source for module in manifest["modules"][:-1] for source in module["sources"]):
        assert "sha256" in source or "commit" in source, source
    documented = (ROOT / "docs/flatpak.md").read_text()
    equal([argument for argument in manifest["finish-args"] if f"`{argument}`" not in documented], [])


def test_file_types():
    def type_of(path):
        environment = {"XDG_DATA_DIRS": f"{prefix()}/share:/usr/share", "GIO_USE_VFS": "local"}
        return run("info", "-a", "standard::content-type", path, program=shutil.which("gio"), env=environment).stdout.split()[-1]

    perf, trace = "application/x-perf-data", "application/x-trace-cmd-data"
    noise = bytes(range(256))
    for path, expected in ((DATA / "fp.data", perf), (DATA / "pipe.data", perf), (ROOT / "tests/fuzz/seeds/perf/stat-big-endian", perf),
                           (DATA / "sched.dat", trace), (ROOT / "tests/fuzz/seeds/trace/v7-zstd", trace),
                           (save(noise, "perf.data"), perf), (save(noise, "perf.data.old"), perf), (save(noise, "a.perf.data"), perf),
                           (save(noise, "trace.dat"), trace), (save(noise, "a.trace.dat"), trace)):
        equal((path, type_of(path)), (path, expected))
    assert not {type_of(save(noise, "other.dat")), type_of(save(noise, "other.data"))} & {perf, trace}


def test_opening_as_a_file_manager_does():
    tool("env", "ASAN_OPTIONS=detect_leaks=0", ROOT / "tests/in-display", ROOT / "tests/open-installed", prefix())


def test_manual_has_every_option():
    pages = {name: prefix() / f"share/man/man1/{name}.1" for name in ("emberline", "emberline-cli")}
    for page in pages.values():
        equal(run("-man", "-ww", "-z", page, program="groff").stderr, "")
    manual = pages["emberline-cli"].read_text().replace("\\-", "-")
    for command in commands():
        text = run(command, "--help").stdout
        assert re.search(rf"^Example:\n  emberline-cli {command} ", text, re.M), command
        assert re.search(rf'^\.BR? "?{command}\b', manual, re.M), command
        equal([option for option in re.findall(r"^  (?:-., )? *(--[\w-]+)", text, re.M) if option not in manual], [])


def test_completion():
    folder = prefix() / "share/bash-completion/completions"
    tool("shellcheck", *folder.iterdir())

    def complete(line):
        words = re.findall(r"[^ =]+|=", line) + [""] * line.endswith(" ")
        script = f"""source /usr/share/bash-completion/bash_completion; source "{folder}/$1"; compopt() {{ :; }}
                     COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE='{line}' COMP_POINT={len(line)}
                     _${{1/-/_}} "$1"; echo "${{COMPREPLY[@]}}" """
        return tool("env", f"PATH={prefix()}/bin:{os.environ['PATH']}", "bash", "-c", script, "bash", *words).split()

    save("", "run.perf.data")
    equal(complete("emberline-cli re"), ["record", "report"])
    equal(complete("emberline-cli report ru"), ["run.perf.data"])
    equal(complete("emberline-cli report --sy"), ["--sysroot=", "--symbols="])
    equal(complete("emberline-cli report --by=d"), ["dso"])
    equal(complete("emberline-cli record --preset w"), ["waits"])
    equal(complete("emberline --k"), ["--kallsyms="])


def test_help_pages():
    for language in ["C", *re.findall(r"^\w+$", (ROOT / "help/LINGUAS").read_text(), re.M)]:
        pages = sorted((prefix() / f"share/help/{language}/emberline").glob("*.page"))
        equal([page.name for page in pages], sorted(page.name for page in ROOT.glob("help/C/*.page")))
        for check in ("validate", "links", "orphans"):
            equal(tool("yelp-check", check, *pages), "")


def test_help_names_controls_that_exist():
    source = "".join(path.read_text() for pattern in ("ui/*.ui", "src/*/*.c") for path in ROOT.glob(pattern)).replace("_", "")
    named = {name for page in ROOT.glob("help/C/*.page") for name in re.findall("<gui>(.*?)</gui>", page.read_text())}
    assert len(named) > 20
    equal([name for name in named if f'"{name}"' not in source and f">{name}<" not in source], [])


def test_shortcuts_window_has_every_accelerator():
    listed = re.findall(r'"accelerator">(.*)<', (ROOT / "ui/help-overlay.ui").read_text())
    accelerators = re.findall(r'\{ "\w+\.[\w-]+", "(.*)" \}', (ROOT / "src/app/emb-application.c").read_text())
    assert len(accelerators) > 10
    equal(set(accelerators) - set(map(html.unescape, listed)), set())


def test_translations():
    for catalog in [*ROOT.glob("po/*.po"), *ROOT.glob("help/*/*.po")]:
        tool("msgfmt", "--check", "-o", os.devnull, catalog)
    german = gettext.translation("emberline", prefix() / "share/locale", ["de"])
    equal([german.ngettext("%s event", "%s events", n) for n in (1, 2)], ["%s Ereignis", "%s Ereignisse"])
    assert "Comment[de]=" in (prefix() / f"share/applications/{ID}.desktop").read_text()
    assert "Emberline-Hilfe" in (prefix() / "share/help/de/emberline/index.page").read_text()


def test_decimal_comma_stays_out_of_data():
    tool("localedef", "-i", "de_DE", "-f", "UTF-8", "./de_DE.UTF-8")
    # glibc leaks its copy of LOCPATH.
    german = {**os.environ, "LOCPATH": os.getcwd(), "LC_ALL": "de_DE.UTF-8", "LANGUAGE": "C", "ASAN_OPTIONS": "detect_leaks=0"}
    stat, profile = DATA / "stat-aarch64-multiplexed.data", [DATA / "fp.data", "--time=0.25,0.5"]
    assert run("stat", stat, env=german).stdout != run("stat", stat).stdout
    for arguments in (["stat", stat, "--format=jsonl"], ["stat", stat, "--format=csv"], ["folded", *profile],
                      ["diff", *profile, "--baseline-time=0.5,1", "--shares", "--format=csv"], ["export", *profile, "--to=trace-json", "-o", "-"]):
        equal(run(*arguments, env=german).stdout, run(*arguments).stdout)
    german_svg, svg = (run("export", *profile, "--to=svg", "-o", "-", env=env).stdout for env in (german, None))
    equal(re.findall('="[^"]*"', german_svg), re.findall('="[^"]*"', svg))
