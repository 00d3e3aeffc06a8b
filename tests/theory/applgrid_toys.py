"""A minimal writer of ROOT files in APPLgrid's layout. An object is a pair (class name, bytes)."""

import struct
import zlib

import numpy as np

TOBJECT = bytes(10)
WEIGHTS = np.random.default_rng(0).uniform(-1, 2, (2, 3, 4))  # (tau, y1, y2)
Y1, Y2, TAU = np.linspace(0.9, 1.5, 3), np.linspace(0.7, 1.6, 4), np.linspace(1.9, 2.1, 2)
_STATE = {
    "events": 0,
    "optimised": 1,
    "symmetrised": 0,
    "power": 1,
    "orders": 1,
    "energy": 0,
    "normalised": 1,
}
_STATE |= {"corrected": 0, "has_ckm": 0, "kind": 0}


def encode_class(*members):
    content = b"\0\1" + b"".join(members)
    return struct.pack(">I", 0x40000000 | len(content)) + content


def encode_string(text):
    return (bytes([len(text)]) if len(text) < 255 else struct.pack(">Bi", 255, len(text))) + text.encode()


def encode_array(values):
    return struct.pack(">i", np.size(values)) + np.asarray(values, ">f8").tobytes()


def build_vector(values):
    header = struct.pack(">iiB", len(values), 0, 1)
    return "TVectorT<double>", encode_class(TOBJECT, header, encode_array(values)[4:])


def build_strings(*texts):
    count = struct.pack(">i", len(texts))
    return "TFileString", encode_class(encode_class(TOBJECT), count, *map(encode_string, texts))


def build_arrays(*arrays):
    count = struct.pack(">i", len(arrays))
    return "TFileVector", encode_class(encode_class(TOBJECT), count, *map(encode_array, arrays))


def encode_histogram_base(bin_counts, edges=()):
    axes = (
        encode_class(2 * encode_class(), struct.pack(">idd", count, 0, 1), encode_array(edges))
        for count in bin_counts
    )
    return encode_class(4 * encode_class(), bytes(4), *axes)


def build_reference(edges):
    base = encode_histogram_base([len(edges) - 1], edges)
    return "TH1D", encode_class(base, encode_array(np.zeros(len(edges) + 1)))


def build_weights(weights):
    base = encode_class(encode_histogram_base(weights.shape))
    return "TH3D", encode_class(base, encode_array(np.pad(weights, 1).T))


def build_combinations(channels, *charge):
    entries = [len(channels)]
    for index, pairs in enumerate(channels):
        entries += [index, len(pairs), *np.ravel(pairs)]
    return build_vector([entry + (0.5 if entry >= 0 else -0.5) for entry in (*entries, *charge)])


def build_subgrid(weights, transform="f2", y1=Y1, reweighted=0, symmetrised=0, dis=0, scale_constant=0):
    """`weights` has an array for each channel."""
    x_axes = [len(y1), y1[0], y1[-1], weights[0].shape[2], Y2[0], Y2[-1], 3]
    flags = [reweighted, symmetrised, 1, dis]
    parameters = [*x_axes, len(TAU), TAU[0], TAU[-1], 1, 5, len(weights), *flags, scale_constant]
    histograms = {f"weight[{index}]": build_weights(array) for index, array in enumerate(weights)}
    return {"Transform": build_strings(transform), "Parameters": build_vector(parameters), **histograms}


def build_grid(subgrid=None, name="toy.config", edges=(0, 1), stored_count=None, **state):
    """The objects of the directory `grid`, with `subgrid` at each order and bin, and the channel u·g."""
    state = _STATE | state
    grid = {
        "Tags": build_strings("f2", name, "1.6.27", "A description. " * 20),
        "State": build_vector([*state.values()]),
        "reference": build_reference(edges),
        "Combinations": build_combinations([[(2, 0)]], 0),
    }
    for order, bin_index in np.ndindex(state["orders"], stored_count or len(edges) - 1):
        grid[f"weight[alpha-{order}][{bin_index:03d}]"] = dict(subgrid or build_subgrid([WEIGHTS]))
    return grid


def compress_zlib(content, block_size=2**24 - 1):
    blocks = []
    for start in range(0, len(content), block_size):
        compressed = zlib.compress(block := content[start : start + block_size])
        blocks.append(
            b"ZL\x08" + len(compressed).to_bytes(3, "little") + len(block).to_bytes(3, "little") + compressed
        )
    return b"".join(blocks)


def write_grid(path, grid, compress=compress_zlib):
    """An object may have a third item, which replaces its declared uncompressed size."""
    content = bytearray(400)

    def append_record(name, class_name, stored, size):
        strings = encode_string(class_name) + encode_string(name) + encode_string("")
        key_size = 26 + len(strings)
        key = (
            struct.pack(">ihiIhhii", key_size + len(stored), 4, size, 0, key_size, 1, len(content), 0)
            + strings
        )
        content.extend(key + stored)
        return key

    def append_directory(objects):
        keys = []
        for name, value in objects.items():
            if isinstance(value, dict):
                keys.append(append_record(name, "TDirectory", header := append_directory(value), len(header)))
            else:
                class_name, encoded, size = (*value, len(value[1]))[:3]
                keys.append(append_record(name, class_name, min(encoded, compress(encoded), key=len), size))
        start = len(content)
        append_record("", "TDirectory", struct.pack(">i", len(keys)) + b"".join(keys), 0)
        return struct.pack(">hIIiiiii", 5, 0, 0, len(content) - start, 0, 0, 0, start) + bytes(30)

    content[100:160] = append_directory({"grid": grid})
    content[:45] = struct.pack(">4siiiiiiiBiii", b"root", 63804, 100, len(content), 0, 0, 0, 0, 4, 1, 0, 0)
    path.unlink(missing_ok=True)  # some file systems flush a file that is rewritten in place
    path.write_bytes(content)
    return path
