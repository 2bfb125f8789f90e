import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
import torch
from icc_profiles import GREY_PRESS, LINEAR_GREY, WIDE_GAMUT
from PIL import Image, ImageOps
from PIL.ExifTags import GPS, IFD, Base

from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.pictures import to_image, to_tensor
from styleflow_core.photos.formats import enable_heif
from styleflow_core.projection.photos import PICTURE_SUFFIXES, Photo, open_photo, read_record, save_picture

ROWS, COLUMNS = np.indices((48, 64))
PIXELS = np.dstack([COLUMNS * 3 + 20, ROWS * 4 + 30, 200 - ROWS - COLUMNS]).astype(np.uint8)
ALPHA = (COLUMNS * 4).astype(np.uint8)
WITH_METADATA = [".png", ".jpg", ".webp", ".avif", ".heic", ".tif"]
enable_heif()


def error(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


def camera_exif(orientation=1):
    exif = Image.Exif()
    exif.update({Base.Orientation: orientation, Base.Make: "Acme", Base.HostComputer: "Secret street"})
    exif[IFD.GPSInfo] = {GPS.GPSMapDatum: "Secret datum", GPS.GPSLatitude: (51.0, 30.0, 0.0)}
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2020:01:02 03:04:05", Base.BodySerialNumber: "Secret serial"}
    return exif.tobytes()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_upright(tmp_path, orientation):
    Image.fromarray(PIXELS).save(tmp_path / "a.png", exif=camera_exif(orientation))
    with Image.open(tmp_path / "a.png") as stored:
        assert np.array_equal(open_photo(stored).pixels, ImageOps.exif_transpose(stored))


@pytest.mark.parametrize("suffix", WITH_METADATA)
def test_a_camera_file_comes_back_upright_in_colour_and_without_its_place(tmp_path, suffix):
    source, result = tmp_path / f"фото é{suffix}", tmp_path / "新" / f"结果{suffix.upper()}"
    sideways = Image.fromarray(np.rot90(PIXELS))
    sideways.save(source, exif=camera_exif(6), icc_profile=WIDE_GAMUT, xmp=b"<x>Secret town</x>")
    assert b"Secret" in source.read_bytes()
    record = {"set": ["size=3"], "model": "modèle"}
    save_picture(open_photo(source).image(), result, record)

    again = open_photo(result.read_bytes())
    assert error(again.pixels, PIXELS) < 3 and again.profile == WIDE_GAMUT
    assert b"Secret" not in result.read_bytes()
    with Image.open(result) as stored:
        exif = stored.getexif()
        assert read_record(stored) == record and exif[Base.Software] == "StyleFlow"
        assert exif[Base.Make] == "Acme" and exif.get(Base.Orientation, 1) == 1 and IFD.GPSInfo not in exif
        assert exif.get_ifd(IFD.Exif) == {Base.DateTimeOriginal: "2020:01:02 03:04:05"}


def test_saving_strips_an_image_that_never_was_a_photo(tmp_path):
    image = Image.fromarray(PIXELS)
    image.info.update(exif=camera_exif(6), xmp=b"Secret", comment=b"Secret")
    save_picture(image, tmp_path / "a.jpg")
    assert b"Secret" not in (content := (tmp_path / "a.jpg").read_bytes()) and b"Edited with" in content
    assert open_photo(content).size == image.size


@pytest.mark.parametrize("suffix", sorted(PICTURE_SUFFIXES))
@pytest.mark.parametrize(
    ("pixels", "profile"), [(PIXELS, WIDE_GAMUT), (PIXELS[..., 0], LINEAR_GREY)], ids="cg"
)
def test_every_format_keeps_the_look_and_what_alpha_it_can(tmp_path, suffix, pixels, profile):
    photo = Photo(pixels, np.where(COLUMNS < 16, 0, 255).astype(np.uint8), profile)
    save_picture(photo.image(), tmp_path / f"a{suffix}")
    again = open_photo(tmp_path / f"a{suffix}")
    assert error(np.asarray(again.srgb())[:, 16:], np.asarray(photo.srgb())[:, 16:]) < 5
    if suffix in (".jpg", ".jpeg", ".jfif", ".jpe", ".bmp"):
        assert again.alpha is None and again.pixels[:, :16].min() > 250
    else:
        assert error(again.alpha, photo.alpha) < 1


@pytest.mark.parametrize(
    "photo", [Photo(PIXELS, ALPHA, WIDE_GAMUT), Photo(PIXELS[..., 1], ALPHA, LINEAR_GREY)]
)
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_lossless_formats_are_exact(tmp_path, photo, name):
    assert photo.image().mode == "RGBA"
    save_picture(photo.image(), tmp_path / name)
    again = open_photo(tmp_path / name)
    assert np.array_equal(again.pixels, photo.pixels) and np.array_equal(again.alpha, ALPHA)
    assert again.profile == photo.profile
    with pytest.raises(ValueError, match="read-only"):
        again.pixels[0, 0] = 0


def test_colour_drawn_on_a_grey_photo_is_saved(tmp_path):
    image = Photo(PIXELS[..., 0]).image()
    image.putpixel((0, 0), (255, 0, 0))
    save_picture(image, tmp_path / "a.png")
    assert open_photo(tmp_path / "a.png").pixels[0, 0].tolist() == [255, 0, 0]


def test_profiles_are_applied_for_the_networks():
    assert Photo(np.full((1, 1), 55, np.uint8), profile=LINEAR_GREY).srgb().getpixel((0, 0)) == (128,) * 3
    red, green, _ = Photo(np.uint8([[[200, 100, 100]]]), profile=WIDE_GAMUT).srgb().getpixel((0, 0))
    assert red > 210 and green < 96


@pytest.mark.parametrize("profile", [b"rubbish", LINEAR_GREY, GREY_PRESS], ids=["rubbish", "grey", "ink"])
def test_a_profile_that_does_not_fit_is_ignored(tmp_path, profile):
    Image.fromarray(PIXELS).save(tmp_path / "a.png", icc_profile=profile)
    assert np.array_equal(open_photo(tmp_path / "a.png").srgb(), PIXELS)


def test_ink_becomes_srgb(tmp_path):
    ink = Image.fromarray(PIXELS).convert("CMYK")
    ink.save(tmp_path / "plain.jpg", quality=95)
    ink.save(tmp_path / "press.jpg", icc_profile=GREY_PRESS)
    assert error(open_photo(tmp_path / "plain.jpg").pixels, PIXELS) < 2
    printed = open_photo(tmp_path / "press.jpg")
    assert printed.profile is None and np.ptp(printed.pixels) < 3


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("pixels", [PIXELS, PIXELS[..., 0]], ids=["colour", "grey"])
def test_sixteen_bits_are_scaled(tmp_path, name, pixels):
    cv2.imwrite(str(tmp_path / name), (pixels[..., ::-1] if pixels.ndim == 3 else pixels) * np.uint16(257))
    assert np.array_equal(open_photo(tmp_path / name).pixels, pixels)


def test_a_palette_keeps_its_transparency(tmp_path):
    image = Image.fromarray(PIXELS).quantize(64)
    image.save(tmp_path / "a.png", transparency=3)
    photo = open_photo(tmp_path / "a.png")
    assert np.array_equal(photo.pixels, image.convert("RGB"))
    assert np.array_equal(photo.alpha == 0, np.asarray(image) == 3)


@pytest.mark.parametrize("mode", ["1", "LA", "PA", "YCbCr", "HSV", "LAB", "RGBX", "RGBa"])
def test_other_modes_open(mode):
    image = Image.new("RGBA" if mode == "RGBa" else "RGB", (4, 4), "white").convert(mode)
    assert error(open_photo(image).srgb(), 255) < 2


def test_damaged_exif_does_not_cost_the_photo(tmp_path):
    random = np.random.default_rng(0)
    for _ in range(150):
        exif = np.frombuffer(camera_exif(6), np.uint8).copy()
        exif[random.integers(6, len(exif), 4)] = random.integers(0, 13, 4)
        Image.fromarray(PIXELS).save(tmp_path / "a.jpg", exif=exif.tobytes())
        save_picture(open_photo(tmp_path / "a.jpg").image(), tmp_path / "b.jpg")
        assert sorted(open_photo(tmp_path / "b.jpg").size) == [48, 64]


@pytest.mark.parametrize("suffix", WITH_METADATA)
def test_a_truncated_file_is_one_line(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)).save(path)
    content = path.read_bytes()
    for length in (0, 20, len(content) // 2):
        path.write_bytes(content[:length])
        with pytest.raises(StyleFlowError, match=rf"^\S+a\{suffix} .*damaged.*\.$"):
            open_photo(path)


def test_other_mistakes_are_named(tmp_path):
    for source, cause in [
        (tmp_path / "a.jpg", "not exist"),
        (tmp_path, "cannot be read"),
        (b"<p>", "not a pic"),
    ]:
        with pytest.raises(StyleFlowError, match=cause):
            open_photo(source)
    with pytest.raises(StyleFlowError, match=r"\.png"):
        save_picture(Image.new("RGB", (1, 1)), tmp_path / "a.txt")
    with pytest.raises(StyleFlowError, match="Cannot write"):
        save_picture(Image.new("RGB", (20_000, 1)), tmp_path / "too-wide.webp")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_huge_picture_is_refused_by_its_header(side):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    with pytest.raises(StyleFlowError, match="120 megapixels"):
        open_photo(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))


def test_saving_a_png_imports_nothing_slow(tmp_path):
    program = (
        "import sys, pathlib, PIL.Image; from styleflow_core.projection.photos import save_picture;"
        "save_picture(PIL.Image.new('RGB', (2, 2)), pathlib.Path('a.png'));"
        "print({'torch', 'cv2', 'pillow_heif'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).strip() == "set()"
    )


def test_tensors_round_as_specified():
    image = Image.fromarray(np.arange(256 * 3).reshape(8, 32, 3).astype(np.uint8))
    assert to_tensor(image).shape == (1, 3, 8, 32) and to_image(to_tensor(image)) == image
    row = to_image(torch.tensor([-2, -1, -0.001, 0, 1, 2]).expand(3, 1, 6))
    assert np.asarray(row)[0, :, 0].tolist() == [0, 0, 127, 128, 255, 255]
