"""A manifest's networks: each loaded on first use, and checked against the generator."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.checkpoints.generators import load_generator, save_generator
from styleflow_core.compositing.tools import Tools
from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.fetching import fetch
from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.domain.manifest import Manifest
from styleflow_core.domain.protocols import Projector
from styleflow_core.domain.signature import Signature
from styleflow_core.domain.sources import LocalFile, Source
from styleflow_core.editing.editor import Editor
from styleflow_core.editing.trim import Trim
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.flow.attribute_flow import AttributeFlow
from styleflow_core.flow.authors import load_authors_flow
from styleflow_core.flow.normalisation import ConditionalWhitening
from styleflow_core.networks.encoder import Encoder
from styleflow_core.networks.generator import Generator, StagedGenerator
from styleflow_core.networks.letterbox import Letterboxed
from styleflow_core.networks.matte import Matte
from styleflow_core.networks.preview import Preview
from styleflow_core.networks.signatures import signature_of
from styleflow_core.projection.latent_prior import LatentPrior
from styleflow_core.projection.optimisation import OptimisingProjector
from styleflow_core.projection.perceptual import Perceptual

_FIT = "Run `styleflow fit` on this generator"


def open_generator(source: Source) -> Generator:
    """A downloaded checkpoint is converted once, since safetensors open much faster."""
    path = fetch(source)
    if isinstance(source, LocalFile):
        return load_generator(path)
    converted = path.with_name(f"{path.stem}.converted.safetensors")
    if converted.exists():
        with suppress(StyleFlowError):  # a damaged one is made again
            return load_generator(converted)
    save_generator(load_generator(path), converted)
    return load_generator(converted)


def authors_attributes(domain: Domain, path: Path) -> Sequence[Attribute]:
    if not domain.authors_order:
        raise StyleFlowError(
            f"{path} is in the StyleFlow authors' format, which {domain.name} does not have."
        )
    return [domain.attribute(name) for name in domain.authors_order]


def lies_in_space(mean: Tensor, generator: Generator) -> bool:
    """The test for other programs' files, which have no signature: is their mean latent the generator's?"""
    w_avg = generator.w_avg.cpu()
    return mean.shape == w_avg.shape and F.cosine_similarity(mean, w_avg, 0).item() > 0.7


@dataclass(frozen=True, eq=False)
class Parts:
    domain: Domain
    manifest: Manifest
    device: torch.device
    borrowed_encoder: bool = False
    """Nobody chose it: it came with a model whose generator was replaced, and is left out if it does not suit."""

    @cached_property
    def generator(self) -> Generator:
        source = self.manifest.generator
        if isinstance(source, str) and source not in self.domain.generators:
            raise unknown("generator", source, self.domain.generators)
        generator = self.domain.generators[source]() if isinstance(source, str) else open_generator(source)
        if isinstance(generator, StagedGenerator) and generator.size in self.domain.letterboxes:
            generator = Letterboxed(generator, self.domain.letterboxes[generator.size])
        return generator.to(self.device).eval().requires_grad_(False)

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
        return Tools(self.domain, self.preview, self.matte, self.manifest.redraws)

    @cached_property
    def flow(self) -> AttributeFlow:
        if self.manifest.flow is None:
            raise StyleFlowError(f"This model has no flow yet. {_FIT}.")
        path = fetch(self.manifest.flow)
        if path.suffix == ".safetensors":
            flow = AttributeFlow.load(path, self.domain)
        else:
            flow = AttributeFlow(
                load_authors_flow(path), authors_attributes(self.domain, path), None, raw=True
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
        if not self.suits(layer_map):
            raise StyleFlowError(f"{self.manifest.layer_map.path} was measured on another generator. {_FIT}.")
        return layer_map

    def suits(self, layer_map: LayerMap) -> bool:
        if layer_map.signature:
            return layer_map.signature.same_or_tuned(self.signature)
        subsets = (*layer_map.subsets.values(), *layer_map.falling.values())
        return all(max(subset.rows) < self.generator.rows for subset in subsets)

    @cached_property
    def untrimmed(self) -> Editor:
        return Editor(self.domain, self.flow, self.layer_map, self.manifest.correct)

    @cached_property
    def editor(self) -> Editor:
        source = self.manifest.trim
        trim = Trim.load(fetch(source), self.flow, self.layer_map, self.signature) if source else None
        return replace(self.untrimmed, trim=trim)

    @cached_property
    def prior(self) -> LatentPrior:
        return LatentPrior.of(self.generator)

    @cached_property
    def perceptual(self) -> Perceptual:
        return Perceptual().to(self.device)

    @cached_property
    def direct_projector(self) -> Projector | None:
        """What gives a photo's code in place of the search: an e4e network or, with no encoder, the plugin's own."""
        if self.encoder is None:
            return self.domain.projector(self.generator) if self.domain.projector else None
        # e4e's codes edit well as they are, and the prior would pull them away.
        return None if isinstance(self.encoder, Encoder) else torch.no_grad()(self.encoder)

    @cached_property
    def projector(self) -> OptimisingProjector:
        encoder, first = self.encoder, self.flow.cnf.first if self.manifest.flow else None
        measured = isinstance(encoder, Encoder) and encoder.signature.same_or_tuned(self.signature)
        return OptimisingProjector(
            self.preview,
            self.prior,
            self.perceptual,
            encoder.curvature if measured else None,  # type: ignore[union-attr, arg-type]
            first.implied if isinstance(first, ConditionalWhitening) else None,
            self.manifest.prior_weight,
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
