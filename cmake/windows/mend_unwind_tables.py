"""Copies a static library, and gives each of its unwind tables a section symbol if it has none.

Debian strips those symbols from MinGW's libstdc++.a, and LLD then drops the tables of all its templates. An exception
that passes through std::string or a stream would end the process.
"""

import struct
import sys
from pathlib import Path

FILE_HEADER = struct.Struct("<HHIIIHH")
SECTION = struct.Struct("<8s8xI12xH6x")  # name, size, relocations
SYMBOL = struct.Struct("<IIIhHBB")  # 0, offset of the name, value, section, type, class, auxiliary records
DEFINITION = struct.Struct("<IH8xB3x")  # size, relocations, how duplicates are chosen
STATIC, ANY = 3, 2
MAGIC = b"!<arch>\n"
MEMBER_HEADER = 60


def mend(data: bytes) -> bytes:
    machine, section_count, time, symbols, symbol_count, *rest = FILE_HEADER.unpack_from(data)
    strings = symbols + symbol_count * SYMBOL.size
    defined = set()
    at = symbols
    while at < strings:
        *_, section, _, _, auxiliary = SYMBOL.unpack_from(data, at)
        defined.add(section)
        at += (1 + auxiliary) * SYMBOL.size
    added = b""
    for index in range(section_count):
        name, size, relocations = SECTION.unpack_from(data, FILE_HEADER.size + index * SECTION.size)
        offset = int(name[1:].rstrip(b"\0 ")) if name.startswith(b"/") else None
        if offset and index + 1 not in defined and data.startswith(b".pdata$", strings + offset):
            added += SYMBOL.pack(0, offset, 0, index + 1, 0, STATIC, 1) + DEFINITION.pack(size, relocations, ANY)
    header = FILE_HEADER.pack(machine, section_count, time, symbols, symbol_count + len(added) // SYMBOL.size, *rest)
    return header + data[FILE_HEADER.size:strings] + added + data[strings:]


def main() -> None:
    archive = Path(sys.argv[1]).read_bytes()
    copy = [MAGIC]
    at = len(MAGIC)
    while at < len(archive):
        header = archive[at:at + MEMBER_HEADER]
        size = int(header[48:58])
        data = archive[at + MEMBER_HEADER:at + MEMBER_HEADER + size]
        at += MEMBER_HEADER + size + size % 2
        if header.startswith(b"/ "):  # the index, which ranlib makes anew
            continue
        data = data if header.startswith(b"//") else mend(data)
        copy += [header[:48], b"%-10d" % len(data), header[58:], data, b"\n" * (len(data) % 2)]
    Path(sys.argv[2]).write_bytes(b"".join(copy))


if __name__ == "__main__":
    main()
