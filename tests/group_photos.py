"""The toy domain with a framer, whose subjects are whatever is not grey."""

import numpy as np
from PIL import Image
from toy_domain import DOMAIN

from styleflow_core.domain.registry import installed
from styleflow_core.plugin import Subject

GREY = (128, 128, 128)
LEFT, RIGHT = np.s_[:, 10:106], np.s_[:, 130:194]


def find_patches(photo):
    filled = (np.asarray(photo) != GREY).any(2)
    edges = np.flatnonzero(np.diff(filled.any(0), prepend=False, append=False)).reshape(-1, 2)
    subjects = []
    for left, right in sorted(edges, key=lambda ends: ends[0] - ends[1]):
        top, bottom = np.flatnonzero(filled[:, left])[[0, -1]] + [0, 1]
        subjects.append(
            Subject(np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float))
        )
    return subjects


def install(monkeypatch, name="toy", framer=find_patches, **fields):
    update = {
        "name": name,
        "models": installed().get("toy").models,
        "framer": framer and (lambda: framer),
        **fields,
    }
    monkeypatch.setitem(installed().domains, name, DOMAIN.model_copy(update=update))


def pair_photo(toy, path):
    """Subject 0 lies in `LEFT`, and subject 1 in `RIGHT`."""
    photo = Image.new("RGB", (210, 90), GREY)
    photo.paste(toy.from_seed(5).image().resize((96, 72), Image.Resampling.NEAREST), (10, 9))
    photo.paste(toy.from_seed(1).image(), (130, 20))
    photo.save(path)
    return path
