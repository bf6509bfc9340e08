import fcntl
import re
import time

from cli import *
from perf_writer import *

SOURCE = """
namespace shapes { template <class T> __attribute__((noinline)) T area(T x) { return x * x; } }
extern "C" { static __attribute__((noinline)) int hidden(int x) { return x + SALT; } }
int main(int argc, char **) { return hidden(argc) + shapes::area(argc); }
"""
BASE = 0x7f0000000000


def build(name="app", *flags, salt=1):
    tool("g++", "-O0", f"-DSALT={salt}", "-Wl,--build-id", *flags, "-x", "c++", save(SOURCE, "source"), "-o", name)
    return Path(name).resolve()


def record(program, names, path=None, with_id=True, **identity):
    """A sample in each function, as if the program's text had been mapped by the kernel."""
    addresses = {name: int(address, 16) for address, name in re.findall(r"(\w+) \w (.*)", tool("nm", "-C", program))}
    offset, address = (int(n, 16) for n in re.search(r"LOAD +(\w+) (\w+) \w+ \w+ \w+ R E", tool("readelf", "-lW", program)).groups())
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", tool("readelf", "-n", program))[1])
    perf = Perf().attr([1]).mmap(path or program, BASE, 0x100000, offset & ~4095, build_id=build_id if with_id else None, **identity)
    for number, name in enumerate(names, 1):
        perf.sample(number, BASE + offset % 4096 + addresses[name] - address + 1)
    return perf.save(), build_id.hex()


def symbols(path, *options):
    return pick(rows("events", path, *options), "symbol")


def test_names_in_any_layout():
    names = ["main", "hidden", "int shapes::area<int>(int)"]
    for flags in (["-pie"], ["-no-pie"], ["-Wl,-z,noseparate-code"], ["-no-pie", "-Wl,-Ttext-segment=0x7000000"]):
        equal(symbols(record(build("app", *flags), names)[0]), names)


def test_rebuilt_program_is_never_used():
    program = build()
    path, build_id = record(program, ["hidden"])
    original = program.read_bytes()
    build(salt=2)
    equal(symbols(path), [None])
    assert "not what ran" in info(path)["warnings"][0]

    cache = Path(".debug/.build-id", build_id[:2], build_id[2:])
    cache.mkdir(parents=True)
    (cache / "elf").write_bytes(original)
    equal(symbols(path), ["hidden"])


def test_without_a_build_id():
    program = build()
    path, _ = record(program, ["hidden"], with_id=False, inode=program.stat().st_ino)
    equal(symbols(path), ["hidden"])
    os.utime(program, (time.time() + 60, time.time() + 60))
    equal(symbols(path), [None])

    path, _ = record(program, ["hidden"], path="/app", with_id=False, inode=1)
    equal((symbols(path), symbols(path, "--sysroot=.")), ([None], ["hidden"]))


def test_only_the_last_file_under_a_path_is_used():
    """There are so many mappings that most are read ahead, and the newest is not the last in the file."""
    program = build()
    inode = program.stat().st_ino
    start = Path(record(program, ["hidden"], with_id=False, inode=inode)[0]).read_bytes()
    for newest, expected in ((inode, "hidden"), (inode + 1, None)):
        perf = Perf()
        perf.data = bytearray(start)
        for number in range(20000):
            perf.mmap(program, BASE, 0x1000, pid=2, time=10**6 if number == 15000 else 10 + number,
                      inode=newest if number in (0, 15000) else 2 * inode + 1 - newest)
        equal(symbols(perf.save()), [expected])


def test_reused_inode():
    program = build()
    try:
        with open(program) as file:
            generation, = struct.unpack("I4x", fcntl.ioctl(file, 0x80087601, bytes(8)))
    except OSError:
        raise unittest.SkipTest("the file system has no inode generations")
    for recorded, expected in ((generation, "hidden"), (generation ^ 1, None)):
        equal(symbols(record(program, ["hidden"], with_id=False, inode=program.stat().st_ino, generation=recorded)[0]), [expected])


def test_stripped_program_and_its_debug_file():
    program = build()
    path, build_id = record(program, ["hidden"], path="/app")
    debug = Path("usr/lib/debug/.build-id", build_id[:2], build_id[2:] + ".debug")
    tool("objcopy", "--only-keep-debug", program, "app.debug")
    tool("strip", program)
    equal(symbols(path, "--sysroot=."), [None])
    debug.parent.mkdir(parents=True)
    Path("app.debug").rename(debug)
    equal(symbols(path, "--sysroot=."), ["hidden"])


def kernel_recording():
    text = 0xffffffff9a000000
    perf = Perf().attr([1]).mmap("[kernel.kallsyms]_text", text, 0x1000000, text, pid=-1)
    perf.mmap("/lib/modules/snd-pcm.ko.xz", 0xffffffffc0100000, 0x4000, pid=-1).mmap("[moved]", 0xffffffffc0200000, 0x4000, pid=-1)
    perf.notice(17, perf.pack("QIHH", 0xffffffffc0300000, 64, 1, 0) + padded("bpf_prog_1_filter"))
    for number, address in enumerate((text + 0x1010, text + 0x2010, 0xffffffffc0100010, 0xffffffffc0200010, 0xffffffffc0300010), 1):
        perf.sample(number, address, mode=1)
    return perf.save()


def test_kallsyms_is_relocated_and_modules_are_checked():
    table = save("ffffffff81000000 T _text\nffffffff81001000 t schedule\nffffffff81002000 D some_data\n"
                 "ffffffffc0100000 t snd_open\t[snd_pcm]\nffffffffc0200000 t impostor\t[other]\n", "kallsyms")
    equal(symbols(kernel_recording(), f"--kallsyms={table}"), ["schedule", None, "snd_open", None, "bpf_prog_1_filter"])


def test_kallsyms_of_another_build_is_refused():
    for end, expected in (("82000000", "schedule"), ("82000040", None)):
        table = save(f"ffffffff81000000 T _text\nffffffff81001000 t schedule\nffffffff{end} T _etext\n", "kallsyms")
        equal(symbols(kernel_recording(), f"--kallsyms={table}")[0], expected)


def test_this_machines_kernel_is_not_taken_for_another():
    equal(symbols(kernel_recording())[:4], [None] * 4)


def test_special_files_never_block():
    os.mkfifo("fifo")
    perf = Perf().attr([1])
    for number, path in enumerate((Path("fifo").resolve(), "/dev/urandom", "/dev/stdin", "/proc/self/mem", "/"), 1):
        perf.mmap(path, number << 12, 4096, build_id=b"\1").sample(number, number << 12)
    equal(symbols(perf.save()), [None] * 5)
