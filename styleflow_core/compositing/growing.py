"""Grow: short fibres are laid on a surface of the photo. It keeps its own outline, which they only fringe."""

import torch
from torch import Tensor

from styleflow_core.compositing.fibres import frayed, strands
from styleflow_core.compositing.materials import Materials
from styleflow_core.compositing.toning import like_the_photo
from styleflow_core.compositing.uncovering import EDGE
from styleflow_core.networks.maps import blur, noise_like, ramp, signed_distance, smooth_ramp
from styleflow_core.networks.resizing import resize

# As shares of the frame's side.
FRINGE, THINNING = 0.012, 0.045  # how far they reach beyond the outline: over scenery, and over the rest
STUBBLE, SPECK = 0.035, 1 / 900  # how far it lies around them, and its grain
SHADE = 0.25, 0.28, 0.3  # the share of each colour's light that stubble takes, where it is thickest


def grow(materials: Materials) -> tuple[Tensor, Tensor]:
    """The picture, and how much of the photo's detail each place kept."""
    effect, fine = materials.effect, materials.fine
    fibres = materials.after.mask(effect.grows, materials.coarse)
    own, _, drawn = materials.masks(effect.fits)
    rest = materials.photo.mask(materials.subject_without({*effect.fits, *materials.kept}), materials.coarse)
    dense, room = ramp(blur(fibres, 1.5 * EDGE * materials.side), 0.06, 0.62), _room(materials, own, rest)
    colours = like_the_photo(materials, materials.after.picture, 1 - dense)
    share = resize(dense * room * ramp(drawn.maximum(rest), 0.2, 0.7), fine)
    # Where they thin out, the dark strands come before the gaps between them.
    share = frayed(share, -0.9 * strands(colours, materials.fine_side).clamp(-1.5, 1.5))
    near = smooth_ramp(blur(ramp(fibres, 0.2, 0.8), STUBBLE * materials.side), 0.2, 0.95)
    shaded = _with_stubble(materials, near * ramp(own + rest, 0.5, 0.9) * room.sqrt())
    # At their edge the drawing has bare surface too, which would be a pale arc within the stubble.
    colours = colours.minimum(shaded).lerp(colours, resize(near.square(), fine))
    return shaded.lerp(colours, share), 1 - share


def _room(materials: Materials, own: Tensor, rest: Tensor) -> Tensor:
    """Coarse: where they may grow."""
    edge = EDGE * materials.side
    beyond = blur(signed_distance(own), edge / 2) / materials.side
    on_the_rest = smooth_ramp(beyond, THINNING, 0) * ramp(blur(rest + own, edge), 0.6, 0.95)
    reach = smooth_ramp(beyond, FRINGE, 0).maximum(on_the_rest)
    return reach * (1 - materials.kept_mask) * materials.unhidden * materials.drawn


def _with_stubble(materials: Materials, where: Tensor) -> Tensor:
    """Without it, they look stuck on."""
    stubble = resize(where, materials.fine)
    specks = blur(noise_like(stubble), SPECK * materials.fine_side)
    taken = torch.tensor(SHADE).view(3, 1, 1) * stubble * (1 + 0.22 * specks / specks.std())
    return materials.photo.picture - (materials.photo.picture + 1) * taken
