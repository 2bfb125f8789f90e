import shutil
import unicodedata

import pytest
import torch
import toy_domain
from PIL import Image

from styleflow_core.plugin import Categorical, Continuous, StyleFlowError
from styleflow_core.training.labelled_pictures import read_labelled_pictures

LEVEL, *OTHERS = toy_domain.ATTRIBUTES
ATTRIBUTES = (LEVEL.model_copy(update={"limits": (-10, 2000)}), *OTHERS)
PLAIN = "file,level,lit\né.png,-1.5,1\nb.png,1234.5,0\n"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "set"
    (folder / "images").mkdir(parents=True)
    for name, red in (("é.png", 10), ("b.png", 200)):
        Image.new("RGB", (9, 7), (red, 0, 0)).save(folder / "images" / name)
    (folder / "labels.csv").write_text(PLAIN, encoding="utf-8")
    return folder


def read(path, table=None, attributes=ATTRIBUTES):
    if table is not None:
        (path / "labels.csv").write_bytes(table if isinstance(table, bytes) else table.encode())
    return read_labelled_pictures(path, attributes, (4, 6))


def assert_plain(data):
    assert data.pixels.shape == (2, 3, 4, 6) and data.pixels[:, 0, 0, 0].tolist() == [10, 200]
    assert {name: label.tolist() for name, label in data.labels.items()} == {
        "level": [[-1.5], [1234.5]],
        "lit": [[1], [0]],
    }


@pytest.mark.parametrize(
    "table",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace("\n", ",,\n") + ",,,,\n",
        "Labels, by file,\n\n" + PLAIN,
        PLAIN.replace("\nb", "\nfile,level,lit\nb"),
        "sep=;\nfile;level;lit\né.png;-1,5;TRUE\nb.png;1.234,5;FALSE\n",
        "file;level;lit\né.png;-1,500;1\nb.png;1\xa0234,5;0\n",
        'Lit, File Name, Height, Notes\nBright, É.PNG, −1.5, "a, b"\ndark, images\\b.png, "1,234.5",\n',
        unicodedata.normalize("NFD", PLAIN),
    ],
    ids=range(11),
)
def test_tables_as_spreadsheets_save_them(folder, table):
    assert_plain(read(folder, table))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (PLAIN.encode("cp1252"), "CSV UTF-8"),
        (PLAIN.encode("utf-16"), "CSV UTF-8"),
        ("", "no header.*level, lit"),
        ("file,level\n", "no labels"),
        ('file,level\né.png,2\nb.png,"1,234"\n', "1,234 on line 3, which could be a thousand"),
        ("file;level\né.png;2,5\nb.png;1.234\n", "1.234 on line 3, which could be a thousand"),
        ("file,level\né.png,2,5\n", "more cells on line 2"),
        ("file,level,height\né.png,1,2\n", "two columns for level"),
        ("Title\nfile,hue\né.png,red\n\nb.png,pink\n", "line 5.*'pink'"),
        ("file,level\né.png,#DIV/0!\n", "line 2.*#DIV/0!"),
        (PLAIN + "B.png,1,1\n", "'B.png' on lines 3 and 4"),
        (PLAIN + "c.png,1,1\nd.png,1,1\n", "not there: 'c.png' on line 4, 'd.png' on line 5"),
        ("file,level\né.png,-11\n", "line 2.*from -10 to 2000"),
        ("file,heading\né.png,9999\n", "line 2.*from -360 to 360"),
    ],
    ids=range(14),
)
def test_faults_are_named(folder, table, message):
    with pytest.raises(StyleFlowError, match=f"labels.csv in .*{message}"):
        read(folder, table)


def test_missing_labels_are_named_and_kept_as_gaps(folder, capsys):
    shutil.copy(folder / "images" / "b.png", folder / "forgotten.png")
    data = read(folder, 'file,level,glow\né.png,N/A,"0.5,-1"\nb.png,2\n')
    assert data.labels["level"].isnan().tolist() == [[True], [False]]
    assert torch.equal(data.labels["glow"].nan_to_num(9), torch.tensor([[0.5, -1], [9, 9]]))
    warnings = capsys.readouterr().err
    for gap in (
        "labels for lit, hue, heading",
        "level for é.png (line 2)",
        "glow for b.png",
        "row for forgotten",
    ):
        assert f"has no {gap}" in warnings


def test_a_label_may_be_unusual_but_not_impossible(folder):
    amount = Continuous(name="amount", low=0, high=1, saturates=True, tolerance=0.1)
    labels = read(folder, "file,level,amount\né.png,14,true\n", [LEVEL, amount]).labels
    assert (labels["level"].item(), labels["amount"].item()) == (14, 1)
    for row in ("999,1", "1,1.2"):
        with pytest.raises(StyleFlowError, match="line 2"):
            read(folder, f"file,level,amount\né.png,{row}\n", [LEVEL, amount])


def test_a_scale_without_negative_values_has_no_negative_labels(folder):
    age = Continuous(name="age", low=0, high=100, tolerance=1)
    assert read(folder, "file,age\né.png,104\nb.png,0\n", [age]).labels["age"].tolist() == [[104], [0]]
    with pytest.raises(StyleFlowError, match="line 3: age cannot be '-1'"):
        read(folder, "file,age\né.png,30\nb.png,-1\n", [age])


@pytest.mark.parametrize(("rows", "status"), [(1, 1), (2, 1), (3, 0)])
def test_the_smallest_table_trains_and_smaller_ones_are_explained(toy, run, folder, rows, status):
    shutil.copy(folder / "images" / "b.png", folder / "c.png")
    lines = ["file,level", "é.png,1", "b.png,2", "c.png,3"]
    (folder / "labels.csv").write_text("\n".join(lines[: rows + 1]), encoding="utf-8")
    line = (
        "train attributes set --domain toy --backbone test_resnet --no-pretrained --size 8 -o a.safetensors"
    )
    found, _, errors = run(line)
    assert found == status and ("at least 3" in errors) == bool(status)


def test_a_choice_called_none_is_a_label(folder):
    residual = Categorical(name="trim", choices=("none", "gold"))
    assert read(folder, "file,trim\né.png,None\nb.png,gold\n", [residual]).labels["trim"].tolist() == [
        [1, 0],
        [0, 1],
    ]


@pytest.mark.parametrize("top_folder", [False, True])
def test_zip_files(folder, tmp_path, top_folder):
    place = (tmp_path, "set") if top_folder else (folder,)
    shutil.make_archive(tmp_path / "packed", "zip", *place)
    assert_plain(read(tmp_path / "packed.zip"))


def test_a_damaged_picture_is_named(folder):
    (folder / "images" / "b.png").write_text("nothing")
    with pytest.raises(StyleFlowError, match=r"images/b.png in .*not a picture"):
        read(folder)


def test_the_wrong_place_is_named(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "other")
    for path, message in (
        (tmp_path, "several tables"),
        (folder / "images", "holds no labels.csv"),
        (folder / "labels.csv", "no folder and no sound zip"),
        (folder / "absent", "does not exist"),
    ):
        with pytest.raises(StyleFlowError, match=message):
            read(path)
