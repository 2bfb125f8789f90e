import pickle

import numpy as np
import pytest
import torch

from styleflow_core.checkpoints.latents import read_latents
from styleflow_core.errors import StyleFlowError

CODES = np.random.RandomState(0).randn(3, 18, 512).astype(np.float32)


def read(path):
    return read_latents(path, rows=18, width=512)


def pickled(tmp_path, content):
    (tmp_path / "codes.pickle").write_bytes(pickle.dumps(content))
    return tmp_path / "codes.pickle"


@pytest.mark.parametrize(
    ("stored", "meant"),
    [
        (CODES[0, 0], CODES[:1, :1]),
        (CODES[0, :1], CODES[:1, :1]),
        (CODES[0], CODES[:1]),
        (CODES[:1], CODES[:1]),
        (CODES, CODES),
        (CODES[:, 0], CODES[:, :1]),
        (CODES[:, None], CODES),
        (CODES[0, :, None], CODES[0, :, None]),
    ],
    ids=lambda array: str(array.shape),
)
def test_every_usual_shape_in_every_format(tmp_path, stored, meant):
    np.save(tmp_path / "a.npy", stored.astype(np.float64))
    np.savez(tmp_path / "a.npz", stored)
    torch.save(torch.tensor(stored, requires_grad=True), tmp_path / "a.pt")
    for path in tmp_path.iterdir():
        torch.testing.assert_close(read(path), torch.from_numpy(meant).expand(-1, 18, -1))


@pytest.mark.parametrize(
    "content",
    [
        {"Latent": list(CODES[:, None]), "Other": CODES[0]},
        {"Latent": CODES[:, None]},
        {"anything": CODES, "note": "text"},
        {
            f"{i}.png": {"img": torch.ones(3, 4, 4), "latent": torch.tensor(code)}
            for i, code in enumerate(CODES)
        },
    ],
)
def test_collections(tmp_path, content):
    assert torch.equal(read(pickled(tmp_path, content)), torch.from_numpy(CODES))


def test_w_is_taken_from_among_other_keys(tmp_path):
    others = {
        "latent": CODES[1],
        "model": "a name",
        "edits": np.array([{"a": 1}]),
        "photo": b"\0\1",
        "no": "",
    }
    np.savez(tmp_path / "a.npz", w=CODES[:1], **others)
    assert torch.equal(read(tmp_path / "a.npz"), torch.from_numpy(CODES[:1]))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CODES[:1, :16], "with 16 rows, and this generator takes 18"),
        (CODES[0, :14], r"with 14 rows.*\(14, 1, 512\)"),
        (CODES[:, :3], "with 3 rows"),
        (CODES[..., :64], r"shape \(3, 18, 64\)"),
        (np.stack([CODES, CODES]), r"shape \(2, 3, 18, 512\)"),
        (np.float32(1), r"shape \(\)"),
        (CODES * np.nan, "NaN"),
        (CODES.astype(np.float64) * 1e300, "infinite"),
        ({"a": CODES, "b": CODES}, r"several arrays \('a', 'b'\)"),
        ({"z": CODES[0, 0]}, "holds z, not w"),
        (CODES[:0], "holds no latent"),
        ({}, "holds no latent"),
        (np.array(["text"]), "holds no latent"),
        ([CODES] * 10_000, "out of all proportion"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_are_named(tmp_path, content, words):
    with pytest.raises(StyleFlowError, match=words):
        read(pickled(tmp_path, content))


def test_real_files(shared):
    folder = shared / "data" / "latents"
    assert torch.equal(read(folder / "e4e-01223.pt"), torch.load(folder / "e4e-01223.pt", map_location="cpu"))
    np.testing.assert_array_equal(read(folder / "projected_w.npz"), np.load(folder / "projected_w.npz")["w"])
    codes = read(folder / "sg2latents.pickle")
    assert codes.shape == (11, 18, 512)
    assert codes[-1].numpy().tobytes() in (folder / "sg2latents.pickle").read_bytes()
