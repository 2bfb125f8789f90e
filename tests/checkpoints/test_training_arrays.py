import shutil

import numpy as np
import pytest

from styleflow_core.checkpoints.authors import read_training_arrays
from styleflow_core.errors import StyleFlowError

RANDOM = np.random.RandomState(0)
W, LIGHTING, ATTRIBUTES = (RANDOM.randn(5, width).astype(np.float32) for width in (16, 9, 8))
CONDITIONS = np.concatenate([LIGHTING, ATTRIBUTES], 1)
LATENTS = np.tile(W[:, None, None], (1, 1, 18, 1))


def written(folder, **changes):
    arrays = {"latents": LATENTS, "lighting": LIGHTING[..., None, None], "attributes": ATTRIBUTES[..., None]}
    (folder / "data").mkdir()
    for name, array in (arrays | changes).items():
        if array is not None:
            np.save(folder / "data" / name, array)
    return folder / "data"


def test_folder_parent_and_zip(tmp_path):
    folder = written(tmp_path)
    shutil.make_archive(tmp_path / "set", "zip", tmp_path, "data")
    for path in (folder, tmp_path, tmp_path / "set.zip"):
        w, conditions = read_training_arrays(path)
        np.testing.assert_array_equal(w, W)
        np.testing.assert_array_equal(conditions, CONDITIONS)


def test_each_distinct_row_is_a_sample(tmp_path):
    latents = LATENTS.copy()
    latents[1, 0, [3, 9]] = W[4]
    w, conditions = read_training_arrays(written(tmp_path, latents=latents))
    np.testing.assert_array_equal(w, W[[0, 1, 4, 2, 3, 4]])
    np.testing.assert_array_equal(conditions, CONDITIONS[[0, 1, 1, 2, 3, 4]])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"lighting": None}, "has no lighting.npy"),
        ({"attributes": ATTRIBUTES[:4]}, "8 values for each of the 5"),
        ({"lighting": ATTRIBUTES}, "9 values for each"),
        ({"latents": W[0]}, "must have the shape"),
        ({"attributes": ATTRIBUTES * np.nan}, "attributes.npy .* holds NaN"),
    ],
)
def test_mistakes_are_named(tmp_path, changes, words):
    with pytest.raises(StyleFlowError, match=words):
        read_training_arrays(written(tmp_path, **changes))


def test_the_published_labels(shared, tmp_path):
    shutil.copytree(
        shared / "data" / "styleflow-authors", tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    tmp_path.chmod(0o700)
    np.save(tmp_path / "latents.npy", np.ones((1000, 1, 18, 4)))
    _, conditions = read_training_arrays(tmp_path)
    np.testing.assert_allclose(conditions.mean(0)[[0, 15]], [0.8541, 30.5], rtol=2e-3)
