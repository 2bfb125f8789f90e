import struct
from dataclasses import replace
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PIL.PngImagePlugin import PngInfo
from skimage import data

from styleflow_core import StyleFlowWarning
from styleflow_core.projection.photos import open_photo, save_picture

PICTURE = Image.fromarray(data.coffee())
COPYRIGHT = "© Åsa Ōta".encode()
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:ps="http://ns.adobe.com/photoshop/1.0/"
 xmlns:exif="http://ns.adobe.com/exif/1.0/" ps:Credit="Bild &amp; Ton" ps:City="Secret" exif:GPSLatitude="Secret">
<dc:description><rdf:Alt><rdf:li xml:lang="x-default">Kaffee für zwei</rdf:li></rdf:Alt></dc:description>
</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()
CAPTIONS = {
    "dc:description": ["Kaffee für zwei"],
    "photoshop:Credit": ["Bild & Ton"],
    "dc:creator": ["Åsa"],
    "dc:subject": ["cup", "café"],
}


def iptc_segment(*fields):
    block = b"".join(struct.pack(">BBBH", 0x1C, 2, number, len(text)) + text for number, text in fields)
    body = (
        b"Photoshop 3.0\0"
        + b"8BIM\4\4\0\0"
        + struct.pack(">I", len(block))
        + block
        + b"\0" * (len(block) % 2)
    )
    return b"\xff\xed" + struct.pack(">H", len(body) + 2) + body


@pytest.fixture
def jpeg(tmp_path):
    """As a photographer's software exports it."""
    path, exif = tmp_path / "in.jpg", Image.Exif()
    exif.update({Base.Copyright: COPYRIGHT, Base.ImageDescription: "An older caption"})
    PICTURE.save(path, quality=75, dpi=(300, 300), exif=exif, xmp=XMP)
    iptc = iptc_segment((80, "Åsa".encode()), (25, b"cup"), (25, "café".encode("cp1252")), (90, b"Secret"))
    content = path.read_bytes()
    path.write_bytes(content[:20] + iptc + content[20:])  # after the JFIF segment
    return path


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif", ".heic"])
def test_credits_and_captions_stay_and_places_do_not(jpeg, suffix):
    result = jpeg.with_name(f"out{suffix}")
    with pytest.warns(StyleFlowWarning, match="location"):
        save_picture(open_photo(jpeg).image(), result)
    assert open_photo(result).info.captions == CAPTIONS
    assert b"Secret" not in result.read_bytes()
    with Image.open(result) as stored:
        assert stored.getexif()[Base.Copyright].encode("latin-1") == COPYRIGHT
        assert "Kaffee für zwei" in ElementTree.fromstring(stored.info["xmp"]).itertext()
        if suffix in (".jpg", ".png", ".tif"):
            assert tuple(map(round, stored.info["dpi"])) == (300, 300)


def test_a_jpeg_keeps_its_quality_and_all_else_through_a_saved_latent(jpeg, toy):
    result = jpeg.with_name("out.jpg")
    toy.from_photo(jpeg, quality="fast").save_latent(jpeg.with_suffix(".npz"))
    with pytest.warns(StyleFlowWarning, match="location"):
        toy.from_latent(jpeg.with_suffix(".npz")).save(result)
    assert open_photo(result).info == replace(open_photo(jpeg).info, dropped=[])
    assert result.stat().st_size == pytest.approx(jpeg.stat().st_size, rel=0.05)


def test_a_png_s_own_text_stays(tmp_path):
    text = PngInfo()
    text.add_text("Copyright", "© Åsa")
    PICTURE.save(tmp_path / "a.png", pnginfo=text)
    save_picture(open_photo(tmp_path / "a.png").image(), tmp_path / "b.jpg")
    assert open_photo(tmp_path / "b.jpg").info.captions == {"dc:rights": ["© Åsa"]}


def deep(path):
    cv2.imwrite(str(path), np.full((8, 8, 3), 1000, np.uint16))


def animated(path):
    PICTURE.save(path, save_all=True, append_images=[PICTURE.rotate(90)])


def located(path):
    exif = Image.Exif()
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (51.0, 30.0, 0.0)}
    PICTURE.save(path, exif=exif)


@pytest.mark.parametrize(
    ("write", "name", "output", "dropped"),
    [
        (deep, "a.png", "b.png", "depth"),
        (deep, "a.tif", "b.tif", "depth"),
        (animated, "a.gif", "b.gif", "further frames"),
        (animated, "a.tif", "b.tif", "further frames"),
        (located, "a.jpg", "b.jpg", "location"),
        (lambda path: PICTURE.save(path, xmp=XMP), "a.jpg", "b.jpg", "location"),
        (Image.new("RGBA", (8, 8)).save, "a.png", "b.jpg", "transparency"),
        (lambda path: PICTURE.save(path, xmp=XMP), "a.jpg", "b.bmp", "captions"),
    ],
)
def test_what_is_dropped_is_said(tmp_path, write, name, output, dropped):
    write(tmp_path / name)
    with pytest.warns(StyleFlowWarning, match=dropped):
        save_picture(open_photo(tmp_path / name).image(), tmp_path / output)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif", ".heic", ".gif", ".bmp"])
def test_a_plain_picture_loses_nothing(tmp_path, suffix):
    save_picture(PICTURE.reduce(8), tmp_path / f"a{suffix}")
    info = open_photo(tmp_path / f"a{suffix}").info
    assert not info.dropped and not info.captions
