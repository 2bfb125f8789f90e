"""Captions and credits: read from XMP, IPTC, EXIF and PNG text, and written as XMP, as the IPTC standard maps them.

This is a list of what stays, because XMP and IPTC also hold places, addresses and thumbnails.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple
from xml.etree import ElementTree as XML

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import Base

from styleflow_core.photos.metadata import DAMAGED, EDITED

Captions = Mapping[str, Sequence[str]]
"""The texts of each XMP property, by its name with the usual prefix."""

_NAMESPACES = {
    "x": "adobe:ns:meta/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_XMP_PLACE = re.compile(rb":(GPSLatitude|City|State|Country|Location|LocationCreated|LocationShown)\b")
_IPTC_PLACES = (90, 92, 95, 101)  # city, sublocation, state, country


class _Property(NamedTuple):
    array: str | None = None
    iptc: int | None = None
    """Its data set in IPTC's record 2."""
    png: str | None = None
    """Its keyword in a PNG's text."""


_KEPT = {
    "dc:title": _Property("Alt", 5, "Title"),
    "dc:description": _Property("Alt", 120, "Description"),
    "dc:subject": _Property("Bag", 25),
    "dc:creator": _Property("Seq", 80, "Author"),
    "dc:rights": _Property("Alt", 116, "Copyright"),
    "photoshop:Headline": _Property(iptc=105),
    "photoshop:Credit": _Property(iptc=110),
    "photoshop:Source": _Property(iptc=115),
    "photoshop:AuthorsPosition": _Property(iptc=85),
    "photoshop:CaptionWriter": _Property(iptc=122),
    "photoshop:Instructions": _Property(iptc=40),
    "xmp:Rating": _Property(),
    "xmpRights:Marked": _Property(),
    "xmpRights:UsageTerms": _Property("Alt"),
    "xmpRights:WebStatement": _Property(),
    "Iptc4xmpCore:AltTextAccessibility": _Property("Alt"),
}


def read_captions(image: Image.Image) -> Captions:
    """Where the blocks disagree, XMP wins over IPTC, and IPTC over the rest."""
    captions = {}
    for read in (_from_png, _from_exif, _from_iptc, _from_xmp):
        with suppress(*DAMAGED):
            for name, texts in read(image):
                if kept := [clean for text in texts if (clean := _NOT_XML.sub("", text).strip())]:
                    captions[name] = kept
    return captions


def names_a_place(image: Image.Image) -> bool:
    """Whether its XMP or IPTC says where it was taken."""
    with suppress(*DAMAGED):
        if _XMP_PLACE.search(image.info["xmp"]):
            return True
    with suppress(*DAMAGED):
        found = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
        return any((2, number) in found for number in _IPTC_PLACES)
    return False


def as_xmp(captions: Captions) -> bytes:
    root = XML.Element("x:xmpmeta", {f"xmlns:{prefix}": uri for prefix, uri in _NAMESPACES.items()})
    description = XML.SubElement(XML.SubElement(root, "rdf:RDF"), "rdf:Description", {"rdf:about": ""})
    for name, texts in captions.items():
        element, array = XML.SubElement(description, name), _KEPT[name].array
        if array is None:
            element.text = texts[0]
            continue
        items = XML.SubElement(element, f"rdf:{array}")
        for text in texts[:1] if array == "Alt" else texts:  # the first alternative is the default language
            XML.SubElement(items, "rdf:li", {"xml:lang": "x-default"} if array == "Alt" else {}).text = text
    packet = XML.tostring(root, "unicode")
    return f'<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{packet}<?xpacket end="w"?>'.encode()


def _from_xmp(image: Image.Image) -> Iterator[tuple[str, list[str]]]:
    root = XML.fromstring(image.info["xmp"].rstrip(b"\0"))
    # Only the photo's own description: deeper ones are of its ingredients, regions and places.
    descriptions = [d for rdf in root.iter(_tag("rdf:RDF")) for d in rdf.findall(_tag("rdf:Description"))]
    for description in descriptions:
        for name in _KEPT:
            yield name, [description.get(_tag(name), "")]
            for element in description.findall(_tag(name)):
                yield name, [item.text or "" for item in list(element.iter(_tag("rdf:li"))) or [element]]


def _from_iptc(image: Image.Image) -> Iterator[tuple[str, list[str]]]:
    found = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
    for name, kept in _KEPT.items():
        if kept.iptc and (values := found.get((2, kept.iptc))):
            yield name, [_decoded(value) for value in (values if isinstance(values, list) else [values])]


def _from_png(image: Image.Image) -> Iterator[tuple[str, list[str]]]:
    for name, kept in _KEPT.items():
        if kept.png and kept.png in image.info:
            yield name, [image.info[kept.png]]


def _from_exif(image: Image.Image) -> Iterator[tuple[str, list[str]]]:
    caption = image.getexif()[Base.ImageDescription]
    if not caption.startswith(EDITED):
        yield "dc:description", [_decoded(caption.encode("latin-1"))]


def _decoded(text: bytes) -> str:
    """Neither EXIF nor IPTC reliably names its encoding. This is the Metadata Working Group's rule for both."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("cp1252", "replace")


def _tag(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{_NAMESPACES[prefix]}}}{local}"
