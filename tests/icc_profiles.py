"""Small ICC profiles built from their definitions, so that the tests need no one else's files."""

import struct

import numpy as np

_D50 = (0.9642, 1.0, 0.8249)


def _fixed(values):
    return b"".join(struct.pack(">i", round(value * 65536)) for value in values)


def _gamma(value):
    return b"curv\0\0\0\0" + struct.pack(">IHxx", 1, round(value * 256))


def _profile(kind, space, tags):
    tags = {b"wtpt": b"XYZ \0\0\0\0" + _fixed(_D50), **tags}
    table, data, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, content in tags.items():
        table += name + struct.pack(">II", start + len(data), len(content))
        data += content
    connection = b"Lab " if space == b"CMYK" else b"XYZ "
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x", start + len(data), 0x02100000, kind, space, connection, b"acsp"
    )
    return (header + _fixed(_D50)).ljust(128, b"\0") + table + data


_P3_PRIMARIES = {b"r": (0.5151, 0.2412, -0.001), b"g": (0.292, 0.6922, 0.0419), b"b": (0.1571, 0.0666, 0.784)}
WIDE_GAMUT = _profile(
    b"mntr",
    b"RGB ",
    {name + b"XYZ": b"XYZ \0\0\0\0" + _fixed(xyz) for name, xyz in _P3_PRIMARIES.items()}
    | {name + b"TRC": _gamma(2.2) for name in _P3_PRIMARIES},
)
LINEAR_GREY = _profile(b"mntr", b"GRAY", {b"kTRC": _gamma(1.0)})

# A press on which every mix of inks comes out as the same grey.
_RAMP = np.arange(256, dtype=np.uint8).tobytes()
_TABLES = _fixed(np.eye(3).flat) + _RAMP * 4 + bytes([128, 128, 128]) * 16 + _RAMP * 3
GREY_PRESS = _profile(b"prtr", b"CMYK", {b"A2B0": b"mft1\0\0\0\0" + bytes([4, 3, 2, 0]) + _TABLES})
