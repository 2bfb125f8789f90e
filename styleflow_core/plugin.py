"""Everything that a plugin imports from the core. No other module is public to plugins.

Most plugins need only the first group in `__all__`. The names in `_HOMES` import torch, or are slow for another
reason, so they load when first asked for: import them inside a function, or in a module that such a function imports.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from styleflow_core.domain.attributes import Angle, Attribute, Binary, Categorical, Continuous, Vector
from styleflow_core.domain.declaration import Domain, Implication, Padding
from styleflow_core.domain.effects import Effect, Role
from styleflow_core.domain.extension import Extension
from styleflow_core.domain.fetching import fetch
from styleflow_core.domain.hooks import hookimpl
from styleflow_core.domain.protocols import (
    AttributeFunction,
    Framer,
    IdentityMetric,
    Projector,
    Segmenter,
    Subject,
)
from styleflow_core.domain.sources import DINO, Download, HubFile, LocalFile, Wheel
from styleflow_core.errors import StyleFlowError
from styleflow_core.storage.atomic import atomic_path

if TYPE_CHECKING:
    from styleflow_core.checkpoints.generators import load_generator, save_generator
    from styleflow_core.checkpoints.reader import read_checkpoint
    from styleflow_core.compositing.materials import Composite, Compositor, Materials
    from styleflow_core.networks.attribute_network import AttributeNetwork
    from styleflow_core.networks.backbones import build_backbone
    from styleflow_core.networks.dino import Dino
    from styleflow_core.networks.generators.generator import Generator, StagedGenerator
    from styleflow_core.networks.generators.stylegan2 import StyleGAN2, StyleGAN2Settings
    from styleflow_core.networks.guided_filter import guided_filter
    from styleflow_core.networks.maps import blur, continued, erode, ramp
    from styleflow_core.networks.pictures import to_image, to_tensor
    from styleflow_core.networks.precision import quick_precision
    from styleflow_core.networks.resizing import resize
    from styleflow_core.networks.saved_network import SavedNetwork
    from styleflow_core.networks.total_variation import flattened
    from styleflow_core.photos.formats import PICTURE_SUFFIXES
    from styleflow_core.photos.opening import open_photo
    from styleflow_core.storage.tensors import load_tensors, save_tensors
    from styleflow_core.training.attributes import score
    from styleflow_core.training.generator.critic import View, usual_views
    from styleflow_core.training.generator.stages import Lesson, Pupil, Stage, train_stage
    from styleflow_core.training.generator.tuning import Tuned
    from styleflow_core.training.labelled_pictures import read_labelled_pictures
    from styleflow_core.training.loop import Schedule, batch_at, optimise

__all__ = [  # noqa: RUF022
    # What the tutorial uses
    "Domain",
    "hookimpl",
    "Continuous",
    "Binary",
    "Categorical",
    "Angle",
    "Vector",
    "Generator",
    "AttributeNetwork",
    "to_tensor",
    "to_image",
    "resize",
    # Further declarations
    "Attribute",
    "AttributeFunction",
    "Extension",
    "Implication",
    "IdentityMetric",
    "StagedGenerator",
    "StyleFlowError",
    # Photos
    "Framer",
    "Subject",
    "Padding",
    "Projector",
    "Segmenter",
    "Effect",
    "Role",
    "Compositor",
    "Composite",
    "Materials",
    "Dino",
    "DINO",
    "guided_filter",
    "flattened",
    "blur",
    "continued",
    "erode",
    "ramp",
    "open_photo",
    "PICTURE_SUFFIXES",
    # Files
    "fetch",
    "Download",
    "HubFile",
    "LocalFile",
    "Wheel",
    "read_checkpoint",
    "load_generator",
    "atomic_path",
    # Training
    "optimise",
    "Schedule",
    "batch_at",
    "build_backbone",
    "quick_precision",
    "read_labelled_pictures",
    "score",
    "SavedNetwork",
    "save_tensors",
    "load_tensors",
    # Training a generator
    "StyleGAN2",
    "StyleGAN2Settings",
    "train_stage",
    "Stage",
    "View",
    "usual_views",
    "Lesson",
    "Pupil",
    "Tuned",
    "save_generator",
]

_HOMES = {
    "AttributeNetwork": "networks.attribute_network",
    "Composite": "compositing.materials",
    "Compositor": "compositing.materials",
    "Dino": "networks.dino",
    "Materials": "compositing.materials",
    "Generator": "networks.generators.generator",
    "PICTURE_SUFFIXES": "photos.formats",
    "StagedGenerator": "networks.generators.generator",
    "StyleGAN2": "networks.generators.stylegan2",
    "StyleGAN2Settings": "networks.generators.stylegan2",
    "build_backbone": "networks.backbones",
    "guided_filter": "networks.guided_filter",
    "flattened": "networks.total_variation",
    "blur": "networks.maps",
    "continued": "networks.maps",
    "erode": "networks.maps",
    "ramp": "networks.maps",
    "load_generator": "checkpoints.generators",
    "open_photo": "photos.opening",
    "quick_precision": "networks.precision",
    "read_checkpoint": "checkpoints.reader",
    "resize": "networks.resizing",
    "save_generator": "checkpoints.generators",
    "to_image": "networks.pictures",
    "to_tensor": "networks.pictures",
    "SavedNetwork": "networks.saved_network",
    "Schedule": "training.loop",
    "batch_at": "training.loop",
    "optimise": "training.loop",
    "read_labelled_pictures": "training.labelled_pictures",
    "View": "training.generator.critic",
    "usual_views": "training.generator.critic",
    "Lesson": "training.generator.stages",
    "Pupil": "training.generator.stages",
    "Stage": "training.generator.stages",
    "train_stage": "training.generator.stages",
    "Tuned": "training.generator.tuning",
    "score": "training.attributes",
    "load_tensors": "storage.tensors",
    "save_tensors": "storage.tensors",
}

if not TYPE_CHECKING:  # type checkers would take any misspelt name for one of these

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"styleflow_core.{_HOMES[name]}"), name)
