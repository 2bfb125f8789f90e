import argparse
import collections
import io
import os
import pickle
import random
import struct
import subprocess
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from foreign_checkpoints import Call, random_stylegan2, write_nvidia, write_rosinality, write_tensorflow
from safetensors.torch import save_file

from styleflow_core.checkpoints.generators import load_generator, save_generator
from styleflow_core.checkpoints.latents import read_latents
from styleflow_core.checkpoints.pickles import Record
from styleflow_core.checkpoints.reader import read_checkpoint
from styleflow_core.errors import StyleFlowError

VALUES = torch.arange(24.0).view(2, 3, 4)


def numpy_writer(save):
    """Given a path, NumPy would add its own suffix."""

    def write(content, path):
        with path.open("wb") as file:
            save(file, content)

    return write


PICKLING = {
    "zip": torch.save,
    "stream": lambda content, path: torch.save(content, path, _use_new_zipfile_serialization=False),
    **{
        f"pickle{n}": lambda content, path, n=n: path.write_bytes(pickle.dumps(content, n))
        for n in (2, 3, 4, 5)
    },
    "object npy": numpy_writer(np.save),
}
WRITERS = PICKLING | {
    "safetensors": save_file,
    "npy": numpy_writer(lambda file, content: np.save(file, content["w"])),
    "npz": numpy_writer(lambda file, content: np.savez_compressed(file, **content)),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.pkl"


def complaint(path):
    with pytest.raises(StyleFlowError) as caught:
        read_checkpoint(path)
    assert str(path) in str(caught.value) and "\n" not in str(caught.value)
    return str(caught.value).replace(str(path), "")


@pytest.mark.parametrize("container", PICKLING)
def test_tensors_arrays_and_plain_data_come_back(path, container):
    tensors = {
        "view": VALUES.permute(2, 0, 1)[1:, :, ::2],
        "parameter": torch.nn.Parameter(VALUES),
        "half": VALUES.bfloat16(),
        "count": torch.tensor(7),
        "empty": torch.zeros(0, 3),
        "repeated": torch.ones(1).expand(5),
    }
    array = np.asfortranarray(VALUES.numpy().astype(">f8"))
    plain = [None, True, -1, 2**70, 0.5, "é", b"\xff\x00", (1, (2,)), {1: []}]
    content = {"tensors": collections.OrderedDict(tensors), "arrays": [array, array], "gain": np.float32(3)}
    PICKLING[container](content | {"plain": plain, "args": argparse.Namespace(size=256)}, path)
    found = read_checkpoint(path)
    torch.testing.assert_close(found["tensors"], tensors)
    assert not found["tensors"]["parameter"].requires_grad
    np.testing.assert_array_equal(found["arrays"], [array, array])
    assert (found["gain"], found["plain"], found["args"]) == (3, plain, {"size": 256})


@pytest.mark.parametrize("container", ["safetensors", "npy", "npz"])
def test_array_files_come_back(path, container):
    WRITERS[container]({"w": VALUES}, path)
    found = read_checkpoint(path)
    np.testing.assert_array_equal(found if container == "npy" else found["w"], VALUES)


@pytest.mark.parametrize("container", ["zip", "stream"])
def test_tensors_saved_from_a_gpu_arrive_on_the_cpu(path, container, monkeypatch):
    monkeypatch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:1")
    PICKLING[container](VALUES, path)
    assert b"cuda:1" in path.read_bytes()
    assert torch.equal(read_checkpoint(path), VALUES)


def test_an_array_pickled_by_python_2(path):
    data = np.float32([1.5, -2]).tobytes()
    path.write_bytes(
        b"\x80\x02cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R(K\x01K\x02\x85"
        b"cnumpy\ndtype\nU\x02f4K\x00K\x01\x87R(K\x03U\x01<NNNK\x00K\x00K\x00tb\x89U\x08" + data + b"tb."
    )
    assert read_checkpoint(path).tolist() == [1.5, -2]


@pytest.mark.parametrize("name", ["trained_model_03.t7", "trained_model_1024_03.t7"])
def test_real_files_written_by_python_2(shared, name):
    path = shared / "data" / "dpr" / name
    torch.testing.assert_close(
        read_checkpoint(path), dict(torch.load(path, weights_only=True)), rtol=0, atol=0
    )


def nested(call):
    """As NVIDIA's pickles keep each storage: a pickle inside a bytes value."""
    return Call(torch.storage._load_from_bytes, pickle.dumps(call, 2))


@pytest.mark.parametrize("container", ["zip", "stream", "pickle4", "object npy"])
@pytest.mark.parametrize("wrap", [lambda call: call, nested], ids=["top", "nested"])
def test_no_code_runs(path, container, wrap):
    marker = path.with_name("ran")
    for call in (
        Call(os.mkdir, str(marker)),
        Call(exec, f"open({str(marker)!r}, 'w')"),
        Call(subprocess.call, ["touch", str(marker)]),
    ):
        PICKLING[container]({"a": wrap(call)}, path)
        assert "tries to run code" in complaint(path)
    PICKLING[container]({"a": wrap(Call(Path.touch, marker)), "b": 1}, path)
    found = read_checkpoint(path)
    assert isinstance(found["a"], Record) and found["b"] == 1
    assert not marker.exists()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\n<!DOCTYPE html><html>Quota exceeded", "HTML page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        (b"\x89PNG\r\n\x1a\n", "not a pickle"),
        (b"\x80\x04\xff and more", "damaged"),
    ],
)
def test_other_content_is_named(path, content, words):
    path.write_bytes(content)
    assert words in complaint(path)


def test_what_is_no_checkpoint_is_named(path):
    assert "does not exist" in complaint(path)
    assert "is a folder" in complaint(path.parent)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("notes.txt", "")
    assert "Unpack it" in complaint(path)


@pytest.mark.parametrize("container", WRITERS)
def test_truncation_anywhere_is_named(path, container):
    WRITERS[container]({"w": VALUES}, path)
    whole = path.read_bytes()
    for length in [*range(12, len(whole), 11), len(whole) - 1]:
        path.write_bytes(whole[:length])
        assert "is truncated" in complaint(path), length


def huge_stream():
    buffer = io.BytesIO()
    PICKLING["stream"](torch.zeros(70_000, dtype=torch.uint8), buffer)
    return buffer.getvalue().replace(b"J" + struct.pack("<i", 70_000), b"\x8a\x06" + bytes(5) + b"\x01", 1)


def huge_npy():
    buffer = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        buffer, {"descr": "<f4", "fortran_order": False, "shape": (1 << 30,)}
    )
    return buffer.getvalue()


def zip_bomb():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("w.npy", bytes(70 << 20))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b"\x80\x04\x8e" + struct.pack("<Q", 1 << 30), "truncated"),
        (lambda: b"\x80\x05\x96" + struct.pack("<Q", 1 << 30), "truncated"),
        (lambda: b"\x80\x02Nr" + struct.pack("<I", 1 << 27), "truncated"),
        (lambda: pickle.dumps(torch.zeros(1).expand(1 << 20, 1 << 20)), "damaged"),
        (huge_stream, "truncated"),
        (huge_npy, "truncated"),
        (zip_bomb, "out of all proportion"),
    ],
    ids=["bytes", "bytearray", "memo", "view", "storage", "npy", "zip"],
)
def test_declared_sizes_are_not_allocated(path, make, words):
    path.write_bytes(make())
    tracemalloc.start()
    try:
        assert words in complaint(path)
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()


def test_a_view_cannot_reach_beyond_its_storage(path):
    rebuild, (storage, *_) = torch.zeros(4).__reduce_ex__(2)
    path.write_bytes(pickle.dumps(Call(rebuild, storage, 2, (4,), (1,), False, {})))
    assert "damaged" in complaint(path)


def test_a_deeply_nested_key_is_not_hashed(path):
    path.write_bytes(b"\x80\x02})" + b"\x85" * 200_000 + b"Ns.")
    assert read_checkpoint(path) == {}


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 6])):
        at, source = rng.randrange(len(data)), rng.randrange(len(data))
        replacements = [rng.randbytes(1), bytes([data[at] ^ 1 << rng.randrange(8)]), b"", b"\xff\xff\xff\x7f"]
        data[at : at + rng.choice([1, 1, 1, 4])] = rng.choice([*replacements, data[source : source + 9]])
    return data


def outcomes(path, read, trials):
    """Anything but a one-line StyleFlowError escapes, and fails the test."""
    whole, rng, seen = path.read_bytes(), random.Random(0), set()
    for _ in range(trials):
        path.write_bytes(mutated(whole, rng))
        try:
            read(path)
            seen.add("read")
        except StyleFlowError as error:
            assert "\n" not in str(error)
            seen.add("refused")
    return seen


@pytest.mark.filterwarnings("ignore")  # NumPy remarks on odd headers
@pytest.mark.parametrize("container", WRITERS)
def test_fuzzed_containers(path, container):
    WRITERS[container]({"w": VALUES}, path)
    assert outcomes(path, lambda path: read_latents(path, rows=3, width=4), 300) == {"read", "refused"}


@pytest.mark.parametrize(
    "write", [write_tensorflow, write_nvidia, write_rosinality, lambda path, net: save_generator(net, path)]
)
def test_fuzzed_generators(path, write):
    write(path, random_stylegan2(channels=(4, 2), mapping_depth=1))
    assert outcomes(path, load_generator, 80) == {"read", "refused"}
