"""The toy domain passes every check, and each check fails on the mistake that it is for."""

import shutil

import numpy as np
import pytest
import torch
from toy_domain import ATTRIBUTES, DOMAIN, Bands, read_bands

from styleflow_core.domain.layer_map import LayerMap, Subset
from styleflow_core.domain.manifest import MANIFEST, Manifest
from styleflow_core.plugin import Binary, Categorical, Download, Implication, LocalFile, Subject, resize
from styleflow_core.testing import checks_for, contract_test

SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


def frame_bands(photo):
    """Every run of columns that is not grey."""
    coloured = (np.array(photo) != 128).any(2)
    edges = np.flatnonzero(np.diff(coloured.any(0), prepend=False, append=False)).reshape(-1, 2)
    found = []
    for left, right in sorted(edges, key=lambda run: run[0] - run[1]):
        rows = np.flatnonzero(coloured[:, left])
        found.append(Subject(SQUARE * (right - left, len(rows)) + (left, rows[0]), np.ones((4, 4))))
    return found


def metric(threshold):
    def embed(pictures):
        return pictures[..., 0].flatten(1)

    embed.threshold = threshold
    return lambda: embed


@pytest.fixture
def folder(toy_folder, tmp_path):
    return shutil.copytree(toy_folder, tmp_path / "model", ignore=shutil.ignore_patterns("dataset"))


def changed(**fields):
    return DOMAIN.model_copy(update=fields)


def rewrite(folder, **fields):
    Manifest.read(folder / MANIFEST).model_copy(update=fields).write(folder / MANIFEST)


def outcome(domain, name, **options):
    return next(check for check in checks_for(domain, **options) if check.name.endswith(name)).run()


def assert_fails(domain, name, message, **options):
    result = outcome(domain, name, **options)
    assert result.status == "failed" and message in result.reason, result


def test_a_sound_domain_passes(folder):
    domain = changed(
        models={"bands": folder},
        framer=lambda: frame_bands,
        projector=lambda generator: lambda picture: torch.zeros(1, 6, 24),
        identity=metric(0.5),
        segmenter=lambda: (
            lambda picture, subject: {"subject": torch.ones(4, 4), "background": torch.zeros(4, 4)}
        ),
    )
    outcomes = {check.name: check.run() for check in checks_for(domain)}
    assert outcomes.pop("declaration: imports no torch").status == "skipped"  # it is not installed
    assert "generator other: generator gradients" in outcomes
    assert {name: one.reason for name, one in outcomes.items() if one.status != "passed"} == {}


@pytest.mark.parametrize(
    ("fields", "check", "message"),
    [
        ({"attributes": (Binary(name="rows"),)}, "names can be typed", "option of edit()"),
        ({"attributes": (Binary(name="lit", aliases=("Shining",)),)}, "names can be typed", "lower case"),
        (
            {"attributes": (Categorical(name="hue", choices=("a", "A")),)},
            "names can be typed",
            "share a name",
        ),
        ({"implications": (Implication(when="lit", then={"hue": "pink"}),)}, "values are valid", "'pink'"),
        ({"authors_order": ("levl",)}, "values are valid", "'levl'"),
        ({"attributes": (ATTRIBUTES[4].model_copy(update={"thumbnail": np.array}),)}, "are valid", "PIL"),
        ({"generators": {}}, "pictures", "no model or generator"),
        ({"generators": {"plain": torch.nn.Identity}}, "generator shapes", "must subclass"),
        ({"projector": lambda _: lambda picture: torch.zeros(6, 24)}, "projector contract", "(1, 6, 24)"),
        ({"identity": metric(1000)}, "identity contract", "tell some seeds apart"),
    ],
)
def test_faulty_declarations(fields, check, message):
    assert_fails(changed(**fields), check, message)


@pytest.mark.parametrize(
    ("spoil", "check", "message"),
    [
        (lambda picture, ws: picture.permute(0, 2, 3, 1), "shapes", "(1, 3, 48, 64)"),
        (lambda picture, ws: picture.double(), "shapes", "float32"),
        (lambda picture, ws: picture.log(), "shapes", "NaN"),
        (lambda picture, ws: (picture + 1) * 127.5, "range", "−1 is black"),
        (lambda picture, ws: picture.clamp(0, 1), "range", "−1 is black"),
        (lambda picture, ws: picture + torch.randn_like(picture) / 20, "determinism", "two pictures"),
        (lambda picture, ws: picture - picture.mean(0), "batch independence", "rest of the batch"),
        (lambda picture, ws: picture + 0 * ws.mul_(2).sum(), "keeps its input", "changes its argument"),
        (lambda picture, ws: picture.detach(), "gradients", "No gradient"),
        (lambda picture, ws: picture.round(), "gradients", "No gradient"),
        (lambda picture, ws: picture + (0 * ws).sum().sqrt(), "gradients", "NaN"),
    ],
)
def test_faulty_synthesis(spoil, check, message):
    class Spoilt(Bands):
        def synthesize(self, ws):
            return spoil(super().synthesize(ws), ws)

    torch.manual_seed(0)
    assert_fails(changed(generators={"spoilt": Spoilt}), f"generator {check}", message)


def test_faulty_weights():
    seeds = iter(range(2))
    assert_fails(changed(generators={"unseeded": lambda: Bands(next(seeds))}), "determinism", "it is built")
    generator = Bands()
    generator.w_avg.zero_()
    assert_fails(changed(generators={"uncentred": lambda: generator}), "generator mean", "not the mean")
    del generator.w_avg
    generator.w_avg = generator.estimate_w_avg()
    assert_fails(changed(generators={"loose": lambda: generator}), "generator mean", "register_buffer")


@pytest.mark.parametrize(
    ("spoil", "check", "message"),
    [
        (lambda r, pictures: {"hue": r["hue"].T}, "shapes", "must be shaped (1, 3)"),
        (lambda r, pictures: {"level": r["level"].mean()}, "shapes", "must be shaped"),
        (lambda r, pictures: {"levl": r["level"]}, "shapes", "not declared"),
        (lambda r, pictures: {"lit": r["lit"].logit(1e-4)}, "ranges", "a probability"),
        (lambda r, pictures: {"hue": r["hue"].sigmoid()}, "ranges", "summing to 1"),
        (lambda r, pictures: {"heading": r["heading"].deg2rad()}, "ranges", "in degrees"),
        (lambda r, pictures: {"level": r["level"] + 50}, "ranges", "from -10 to 10"),
        (lambda r, pictures: {"level": r["level"] * torch.nan}, "ranges", "NaN"),
        (lambda r, pictures: {"level": r["level"] + torch.randn(len(pictures))}, "repeatability", "call to"),
        (lambda r, pictures: {"level": pictures.add_(1).mean((1, 2, 3))}, "repeatability", "its argument"),
        (lambda r, pictures: {"level": r["level"] - r["level"].max()}, "batch independence", "the batch"),
        (lambda r, pictures: {"level": pictures[:, 0, 0].sum(1)}, "at any size", "picture's size"),
        (lambda r, pictures: {"level": pictures[:, 0, 47, 63]}, "at any size", "IndexError"),
    ],
)
def test_faulty_attribute_functions(spoil, check, message):
    def read(pictures):
        readings = read_bands(pictures)
        return readings | spoil(readings, pictures)

    torch.manual_seed(0)
    assert_fails(changed(attribute_functions={"spoilt": lambda: read}), f"reading {check}", message)


def test_a_default_function_must_read_every_attribute():
    partial = {"some": lambda: lambda pictures: {"level": resize(pictures, (1, 1))[:, 0, 0]}}
    assert_fails(changed(attribute_functions=partial), "reading shapes", "'lit'")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda found: found or None, "list of Subject"),
        (lambda found: [], "finds nothing"),
        (lambda found: found[::-1], "largest subject first"),
        (lambda found: [Subject(one.corners[[0, 2]]) for one in found], "(4, 2)"),
        (lambda found: [Subject(one.corners[[0, 1, 3, 2]]) for one in found], "parallelogram"),
        (lambda found: [Subject(one.corners[:, ::-1]) for one in found], "parallelogram"),
        (lambda found: [Subject(one.corners / 200) for one in found], "misses the subject"),
        (lambda found: [Subject(one.corners, one.mask * 255) for one in found], "mask"),
    ],
)
def test_faulty_framers(spoil, message):
    assert_fails(changed(framer=lambda: lambda photo: spoil(frame_bands(photo))), "framer contract", message)


@pytest.mark.parametrize(
    ("fields", "check", "message"),
    [
        ({"generator": "other"}, "files belong together", "another generator"),
        ({"presets": {"glare": {}}}, "files belong together", "'glare'"),
        ({"preview": LocalFile(path="absent.safetensors")}, "files are shipped", "absent.safetensors"),
        ({"flow": LocalFile(path=__file__)}, "files are shipped", "other machines"),
        ({"flow": None}, "edits move towards targets", "no flow"),
    ],
)
def test_faulty_manifests(folder, fields, check, message):
    rewrite(folder, **fields)
    assert_fails(changed(models={"bands": folder}), check, message)


@pytest.mark.parametrize(
    ("row", "check", "message"),
    [(5, "edits move towards targets", "Edits of level do not"), (6, "files belong together", "row 6")],
)
def test_faulty_layer_maps(folder, row, check, message):
    measured = LayerMap.read(folder / "layers.json")
    subsets = measured.subsets | {"level": Subset(rows=(row,))}
    measured.model_copy(update={"subsets": subsets, "falling": {}}).write(folder / "layers.json")
    assert_fails(changed(models={"bands": folder}), check, message)


def test_a_range_that_excludes_the_pictures_makes_a_zero_edit_change_them(folder):
    attributes = (ATTRIBUTES[0].model_copy(update={"low": 3}), *ATTRIBUTES[1:])
    assert_fails(changed(models={"bands": folder}, attributes=attributes), "changes nothing", "in its range")


def test_downloads_and_other_labellers_are_skipped_unless_named(folder, toy_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("STYLEFLOW_CACHE", str(tmp_path / "cache"))
    rewrite(folder, generator=Download(url="unused", filename="large.pkl", licence="none"))
    domain = changed(
        models={"bands": toy_folder, "large": folder},
        attribute_functions={**DOMAIN.attribute_functions, "paid": lambda: lambda pictures: []},
    )
    for part, remedy in (("model large", "--model large"), ("labeller paid", "--labeller paid")):
        result = outcome(domain, part)
        assert result.status == "skipped" and remedy in result.reason
    assert "model large: generator shapes" in [check.name for check in checks_for(domain, "large")]
    assert_fails(domain, "labeller paid: reading shapes", "dict", labellers=["paid"])


def test_the_pytest_helper_fails_as_its_check_does():
    test = contract_test(changed(generators={}))
    with pytest.raises(Exception, match="no model or generator"):
        test(test.pytestmark[0].args[1][-1])
