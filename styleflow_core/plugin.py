"""The names that a plugin declares itself with. Importing them does not import torch."""

from styleflow_core.domain.attributes import Angle, Attribute, Binary, Categorical, Continuous, Vector
from styleflow_core.domain.declaration import Domain, Implication
from styleflow_core.domain.fetching import fetch
from styleflow_core.domain.hooks import hookimpl
from styleflow_core.domain.protocols import AttributeFunction, Framer, IdentityMetric, Projector, Subject
from styleflow_core.domain.sources import Download, HubFile, LocalFile, Wheel
from styleflow_core.errors import StyleFlowError

__all__ = [
    "Angle",
    "Attribute",
    "AttributeFunction",
    "Binary",
    "Categorical",
    "Continuous",
    "Domain",
    "Download",
    "Framer",
    "HubFile",
    "IdentityMetric",
    "Implication",
    "LocalFile",
    "Projector",
    "StyleFlowError",
    "Subject",
    "Vector",
    "Wheel",
    "fetch",
    "hookimpl",
]
