"""The faces domain for StyleFlow."""

from functools import partial
from pathlib import Path

from styleflow_core.plugin import (
    DINO,
    AttributeFunction,
    Domain,
    Framer,
    IdentityMetric,
    Padding,
    Segmenter,
    fetch,
    hookimpl,
)
from styleflow_faces.attributes import ATTRIBUTES, IMPLICATIONS
from styleflow_faces.regions import ROLES
from styleflow_faces.sources import DPR

HERE = Path(__file__).parent


def _network() -> AttributeFunction:
    from styleflow_faces.attribute_function import FaceAttributes

    return FaceAttributes(HERE / "weights")


def _dpr() -> AttributeFunction:
    from styleflow_faces.dpr import DPRLighting

    return DPRLighting(fetch(DPR))


def _azure(*, limited: bool = False) -> AttributeFunction:
    from styleflow_faces.azure import AzureFace

    return AzureFace(limited=limited)


def _framer() -> Framer:
    from styleflow_faces.framer import FaceFramer

    return FaceFramer()


def _segmenter() -> Segmenter:
    from styleflow_faces.segmenter import FaceSegmenter

    return FaceSegmenter(HERE / "weights")


def _identity() -> IdentityMetric:
    from styleflow_faces.identity import DlibIdentity

    return DlibIdentity()


@hookimpl
def styleflow_domains() -> list[Domain]:
    faces = Domain(
        name="faces",
        interface=1,
        description="Portraits, aligned as in FFHQ",
        subject="face",
        attributes=ATTRIBUTES,
        implications=IMPLICATIONS,
        mirror_symmetric=True,
        attribute_functions={
            "network": _network,
            "dpr": _dpr,
            "azure": _azure,
            "azure-limited": partial(_azure, limited=True),
        },
        models={name: HERE / "models" / name for name in ("mobile", "stylegan2", "paper")},
        learnt=(HERE / "looks",),
        authors_order=("light", "gender", "glasses", "yaw", "pitch", "baldness", "beard", "age", "smile"),
        authors_arrays={("lighting", "light"): 9, ("attributes",): 8},
        framer=_framer,
        padding=Padding(blur=0.02, fade=0.3),  # FFHQ's
        segmenter=_segmenter,
        regions=ROLES,
        downloads=(DINO,),
        identity=_identity,
        evaluation_edits={  # the paper's
            "pose": ("yaw+=20", "yaw-=20"),
            "light": ("light=left", "light=right"),
            "expression": ("smile=1", "smile=0"),
        },
        photo_edits={
            "older": ("age=65",),
            "younger": ("age=22",),
            "turn": ("yaw+=15", "yaw-=15"),
            "tilt": ("pitch+=10", "pitch-=10"),
            "smile": ("smile=1", "smile=0"),
            "glasses": ("glasses=1", "glasses=0"),
            "gender": ("gender=male", "gender=female"),
            "beard": ("beard=0.6", "beard=0"),
            "baldness": ("baldness=1",),
            "light": ("light=left", "light=right"),
        },
    )
    return [faces]
