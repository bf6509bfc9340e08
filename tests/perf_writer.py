"""Writes perf.data in the pipe layout, for cases that no recording at hand has."""
import struct

IP, TID, TIME, READ, CALLCHAIN, CPU, PERIOD, RAW, BRANCHES, IDENTIFIER = (1 << bit for bit in (0, 1, 2, 4, 5, 7, 8, 10, 11, 16))
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | CALLCHAIN
KERNEL, USER, DEFERRED = (2**64 - n for n in (128, 512, 640))
READ_LOST = 1 << 4
INHERIT, EXCLUDE_KERNEL, SAMPLE_ID_ALL = 1, 5, 18


def padded(text):
    data = (text.encode() if isinstance(text, str) else text) + b"\0"
    return data + bytes(-len(data) % 8)


class Perf:
    def __init__(self, order="<"):
        self.order = order
        self.data = bytearray(self.pack("QQ", int.from_bytes(b"PERFILE2", "little"), 16))

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def record(self, kind, body=b"", misc=0):
        self.data += self.pack("IHH", kind, misc, 8 + len(body)) + body
        return self

    def attr(self, ids, kind=1, config=0, extra=0, read_format=0, flags=(), branches=0, size=128, name=None, clock=0):
        bits = bytearray(8)
        for flag in (SAMPLE_ID_ALL, *flags):
            bits[flag // 8] |= 1 << flag % 8 if self.order == "<" else 0x80 >> flag % 8
        attr = self.pack("IIQQQQ", kind, size, config, 0, USUAL | extra, read_format) + bits + bytes(24) + self.words(branches, 0) + self.pack("Ii", 0, clock)
        self.record(64, attr.ljust(size, b"\0")[:size] + self.words(*ids))
        return self.record(78, self.words(2, ids[0]) + padded(name)) if name else self

    def notice(self, kind, body, time=0, misc=2, pid=1, tid=None, cpu=0):
        return self.record(kind, body + self.pack("iiQIIQ", pid, tid or pid, time, cpu, 0, 0), misc)

    def comm(self, name, pid=1, tid=None, time=0, is_exec=False):
        return self.notice(3, self.pack("ii", pid, tid or pid) + padded(name), time, 0x2000 * is_exec, pid, tid)

    def mmap(self, path, start, size, offset=0, pid=1, time=0, build_id=None, inode=0, generation=0):
        identity = bytes([len(build_id), 0, 0, 0]) + build_id.ljust(20, b"\0") if build_id else self.words(0, inode, generation)
        body = self.pack("iiQQQ", pid, pid, start, size, offset) + identity + bytes(8) + padded(str(path))
        return self.notice(10, body, time, (1 if pid == -1 else 2) | (0x4000 if build_id else 0), pid)

    def fork(self, pid, parent, time, tid=None):
        return self.notice(7, self.pack("iiiiQ", pid, parent, tid or pid, parent, time), time, 0, pid, tid)

    def sample(self, time, ip=0x1000, chain=(), id=1, pid=1, tid=None, cpu=0, period=1, read=(), tail=b"", mode=2):
        head = self.pack("QQiiQIIQ", id, ip, pid, tid or pid, time, cpu, 0, period)
        return self.record(9, head + self.words(*read, len(chain), *chain) + tail, mode)

    def stat(self, id, value, enabled, running, cpu=-1, thread=0):
        return self.record(76, self.pack("QiIQQQ", id, cpu, thread, value, enabled, running))

    def round(self, time):
        return self.record(77, self.words(0, time))

    def save(self, name="perf.data"):
        with open(name, "wb") as file:
            file.write(self.data)
        return name
