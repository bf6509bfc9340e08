"""Writes trace.dat for any machine, for cases that no recording at hand has."""
import struct
import zlib

COMMON = ("\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
          "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n")
TICK, KERNEL_STACK, USER_STACK = 1, 2, 3


class Trace:
    def __init__(self, order="<", long=8, page_size=4096):
        self.order, self.long, self.page_size = order, long, page_size
        self.word = "Q" if long == 8 else "I"
        self.options = []
        self.formats = []  # more events: (name, id, [(declaration, offset, size)], print fmt)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def blob(self, text, length="Q"):
        return self.pack(length, len(text)) + text.encode()

    def entry(self, kind, delta, rest=b""):
        return self.pack("I", delta << 5 | kind if self.order == "<" else kind << 27 | delta) + rest

    def event(self, delta, id, body, tid=7, flags=0):
        payload = self.pack("HBBi", id, flags, 0, tid) + body
        if len(payload) > 112:
            return self.entry(0, delta, self.pack("I", len(payload) + 4) + payload)
        return self.entry(len(payload) // 4, delta, payload)

    def tick(self, delta, value=0, padding=0):
        return self.event(delta, TICK, self.pack(self.word.lower(), value) + bytes(padding))

    def stack(self, id, *addresses):
        return self.event(1, id, self.pack(f"iI{len(addresses)}{self.word}", len(addresses), 0, *addresses))

    def time(self, kind, value):
        return self.entry(kind, value & (2**27 - 1), self.pack("I", value >> 27 & 0xffffffff))

    def page(self, stamp, *entries, lost=None):
        events = b"".join(entries)
        commit = len(events) | (0 if lost is None else 3 << 30 if lost else 2 << 30)
        return (self.pack("Q" + self.word, stamp, commit) + events + self.pack(self.word, lost or 0)).ljust(self.page_size, b"\0")

    def blocks(self):
        def format(name, id, fields, text):
            return self.blob(f"name: {name}\nID: {id}\nformat:\n{COMMON}{fields}\nprint fmt: {text}\n")

        stack = ("\tfield:int size;\toffset:8;\tsize:4;\tsigned:1;\n"
                 f"\tfield:unsigned long caller[8];\toffset:16;\tsize:{8 * self.long};\tsigned:0;\n")
        header = f"\tfield: local_t commit;\toffset:8;\tsize:{self.long};\tsigned:1;\n"
        tick = format("tick", TICK, f"\tfield:long value;\toffset:8;\tsize:{self.long};\tsigned:1;\n", '"value=%ld", REC->value')
        more = [format(name, id, "".join(f"\tfield:{what};\toffset:{at};\tsize:{size};\tsigned:1;\n" for what, at, size in fields), text)
                for name, id, fields, text in self.formats]
        return [
            b"header_page\0" + self.blob(header) + b"header_event\0" + self.blob(""),
            self.pack("I", 2) + format("kernel_stack", KERNEL_STACK, stack, '""') + format("user_stack", USER_STACK, stack, '""'),
            self.pack("I", 1) + b"test\0" + self.pack("I", 1 + len(more)) + tick + b"".join(more),
            self.blob("1000 T inner\n2000 T outer\n3000 T beyond\n", "I"),
            self.blob("", "I"),
            self.blob("7 my task\n"),
        ]

    def start(self, version):
        # The recording program's long is 4 on purpose: only the page header tells the kernel's.
        return b"\x17\x08\x44tracing" + version + bytes([0, self.order == ">", 4]) + self.pack("I", self.page_size)

    def option(self, id, data):
        return self.pack("HI", id, len(data)) + data

    def v6(self, *cpus):
        out = self.start(b"6") + b"".join(self.blocks()) + self.pack("I", len(cpus))
        out += b"options  \0" + b"".join(self.option(*option) for option in self.options) + bytes(2) + b"flyrecord\0"
        offset = len(out) + 16 * len(cpus)
        for pages in cpus:
            out += self.pack("QQ", offset, len(pages))
            offset += len(pages)
        return out + b"".join(cpus)

    def v7_zlib(self, *instances, clock="local", claimed_size=None):
        """Each instance maps CPU numbers to their pages."""
        def chunk(data, size=None):
            stored = zlib.compress(data)
            return self.pack("II", len(stored), size or len(data)) + stored

        def section(id, body, flags=1):
            return self.pack("HHIQ", id, flags, 0, len(body)) + body

        head = self.start(b"7") + b"zlib\0" + b"1.2\0"
        out, options = head + bytes(8), list(self.options)
        for id, block in enumerate(self.blocks(), 16):
            options.append((id, self.pack("Q", len(out))))
            out += section(id, chunk(block))
        for number, cpus in enumerate(instances):
            table = self.pack("Q", len(out)) + f"{number or ''}\0{clock}\0".encode() + self.pack("II", self.page_size, len(cpus))
            body = b""
            for cpu, pages in cpus.items():
                body += bytes(-(len(out) + 16 + len(body)) % self.page_size)
                table += self.pack("IQQ", cpu, len(out) + 16 + len(body), len(chunk(pages)))
                body += self.pack("I", 1) + chunk(pages, claimed_size)
            options.append((3, table))
            out += section(3, body)
        options = b"".join(self.option(*option) for option in [*options, (0, bytes(8))])
        return head + self.pack("Q", len(out)) + out[len(head) + 8:] + section(0, options, 0)
