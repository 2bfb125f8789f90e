"""A manifest's networks: each loaded on first use, and checked against the generator."""

from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import torch
from torch import nn

from styleflow_core.checkpoints.generators import load_generator
from styleflow_core.compositing.tools import Tools
from styleflow_core.domain.add_ons import FLOW, LAYERS, AddOn
from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.fetching import fetch
from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.domain.manifest import Manifest
from styleflow_core.domain.signature import Signature
from styleflow_core.domain.sources import LocalFile
from styleflow_core.editing.editor import Editor
from styleflow_core.editing.readings import ReadingsOf
from styleflow_core.editing.residual import Residual
from styleflow_core.errors import StyleFlowError
from styleflow_core.flow.attribute_flow import AttributeFlow
from styleflow_core.flow.authors import load_authors_flow
from styleflow_core.flow.normalisation import ConditionalWhitening
from styleflow_core.models.attribute_functions import JoinedAttributeFunction
from styleflow_core.models.generators import lies_in_space, load_domains_generator, suits
from styleflow_core.networks.encoder import Encoder
from styleflow_core.networks.generators.generator import Generator
from styleflow_core.networks.matte import Matte
from styleflow_core.networks.preview import Preview
from styleflow_core.networks.signatures import signature_of
from styleflow_core.photos.framing import Frames
from styleflow_core.projection.latent_prior import LatentPrior
from styleflow_core.projection.optimisation import LatentSearch
from styleflow_core.projection.perceptual import Perceptual
from styleflow_core.projection.projectors import DirectProjector, SearchingProjector

_FIT = "Run `styleflow fit` on this generator"


@dataclass(frozen=True, eq=False)
class Parts:
    name: str
    domain: Domain
    manifest: Manifest
    device: torch.device
    attribute_function: JoinedAttributeFunction
    loaded_generator: Generator | None = None
    borrowed_encoder: bool = False
    """Nobody chose it: it came with a model whose generator was replaced, and is left out if it does not suit."""

    @cached_property
    def generator(self) -> Generator:
        return self.loaded_generator or load_domains_generator(
            self.domain, self.manifest.generator, self.device
        )

    @cached_property
    def frames(self) -> Frames:
        return Frames(self.domain, self.generator.size)

    @cached_property
    def readings_of(self) -> ReadingsOf:
        return ReadingsOf.pictures(self.preview, self.attribute_function.one)

    @cached_property
    def signature(self) -> Signature:
        return signature_of(self.generator)

    @cached_property
    def preview(self) -> Preview:
        source = self.manifest.preview
        return Preview.load(fetch(source), self.generator) if source else Preview(self.generator)

    @cached_property
    def matte(self) -> Matte | None:
        source = self.manifest.matte
        return Matte.load(fetch(source), self.signature).to(self.device) if source else None

    @cached_property
    def compositing(self) -> Tools:
        matte = None if self.domain.segmenter else self.matte  # a segmenter does its work
        return Tools(self.domain, self.preview, matte, self.manifest.redraws)

    @cached_property
    def flow(self) -> AttributeFlow:
        if self.manifest.flow is None:
            raise StyleFlowError(f"This model has no flow yet. {_FIT}.")
        path = fetch(self.manifest.flow)
        if path.suffix == ".safetensors":
            flow = AttributeFlow.load(path, self.domain)
        else:
            flow = AttributeFlow(
                load_authors_flow(path), self.domain.authors_attributes(path), None, raw=True
            )
        if flow.signature:
            fits = flow.signature.same_space(self.signature)
        else:
            pinned = not isinstance(self.manifest.flow, LocalFile) and not isinstance(
                self.manifest.generator, LocalFile
            )
            fits = pinned or lies_in_space(flow.cnf.first.centre, self.generator)
        if not fits or flow.cnf.settings.width != self.generator.w_dim:
            raise StyleFlowError(f"{path} was trained in another generator's latent space. {_FIT}.")
        return flow.to(self.device)

    @cached_property
    def layer_map(self) -> LayerMap:
        if self.manifest.layer_map is None:
            return LayerMap(subsets={})
        layer_map = LayerMap.read(self.manifest.layer_map.path)
        if not suits(layer_map, self.generator):
            raise StyleFlowError(f"{self.manifest.layer_map.path} was measured on another generator. {_FIT}.")
        return layer_map

    @cached_property
    def without_residual(self) -> Editor:
        return Editor(self.domain, self.flow, self.layer_map, self.manifest.correct)

    @cached_property
    def editor(self) -> Editor:
        source = self.manifest.trim
        residual = Residual.load(fetch(source), self.flow, self.layer_map, self.signature) if source else None
        makers = [(add_on, cache(partial(self.editor_of, add_on))) for add_on in self.manifest.add_ons]
        added = {name: maker for add_on, maker in makers for name in add_on.names}
        return replace(self.without_residual, residual=residual, added=added)

    @property
    def editable(self) -> list[Attribute]:
        own = [attribute for attribute in self.domain.attributes if attribute.name in self.flow.attributes]
        return [*own, *self.domain.added]

    def editor_of(self, add_on: AddOn) -> Editor:
        flow = AttributeFlow.load(add_on.folder / FLOW, self.domain)
        measured = LayerMap.read(add_on.folder / LAYERS)
        if not suits(measured, self.generator):
            raise StyleFlowError(
                f"{add_on.folder} was learnt on another generator. Learn it again on this one."
            )
        maps = [self.layer_map, *(LayerMap.read(each.folder / LAYERS) for each in self.manifest.add_ons)]
        layer_map = LayerMap(
            subsets={name: subset for each in maps for name, subset in each.subsets.items()},
            falling={name: subset for each in maps for name, subset in each.falling.items()},
        )
        return Editor(self.domain, flow.to(self.device), layer_map, self.manifest.correct)

    @cached_property
    def prior(self) -> LatentPrior:
        return LatentPrior.of(self.generator)

    @cached_property
    def perceptual(self) -> Perceptual:
        return self.attribute_function.added.network

    @cached_property
    def projector(self) -> DirectProjector | SearchingProjector:
        encoder, manifest = self.encoder, self.manifest
        if encoder is None and self.domain.projector:
            return DirectProjector(self.domain.projector(self.generator))
        if not (encoder is None or isinstance(encoder, Encoder)):
            return DirectProjector(torch.no_grad()(encoder))  # e4e's codes edit well as they are
        flow = self.flow if manifest.flow else None
        curvature = encoder.curvature if encoder and encoder.signature.same_or_tuned(self.signature) else None
        implied = (
            flow.cnf.first.implied if flow and isinstance(flow.cnf.first, ConditionalWhitening) else None
        )
        search = LatentSearch(
            self.preview, self.prior, self.perceptual, curvature, implied, manifest.prior_weight
        )
        return SearchingProjector(
            search, self.attribute_function.readable, flow, encoder, manifest.projection_steps
        )

    @cached_property
    def encoder(self) -> nn.Module | None:
        """Ours, which starts the search for a photo's code, or an e4e network, which replaces it."""
        if self.manifest.encoder is None:
            return None
        path = fetch(self.manifest.encoder)
        if path.suffix == ".safetensors":
            encoder = Encoder.load(path).to(self.device)
            if encoder.signature.same_space(self.signature):
                return encoder
            if self.borrowed_encoder:
                return None
            raise StyleFlowError(
                f"{path} encodes for another generator. Run `styleflow train encoder` on this one."
            )
        from styleflow_core.checkpoints.encoders import load_encoder

        if not signature_of(load_generator(path)).same_or_tuned(self.signature):
            raise StyleFlowError(
                f"{path} encodes for another generator. Give that file as the generator too."
            )
        return load_encoder(path).to(self.device)
