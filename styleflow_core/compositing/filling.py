"""Fill scenery that an edit uncovers with patches of what lies around it (Wexler, Shechtman and Irani 2007)."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.compositing.materials import Materials, Segmented
from styleflow_core.networks.maps import blur, closed, continued, distance_to, ramp, size_of
from styleflow_core.networks.resizing import resize

SIDE = 64  # of the frame, in the pixels on which patches are compared
SMALL_PATCHES_SIDE = 112
PATCH, STRIDE = 7, 3
TEXTURE = 0.03  # of the frame's side: what is wider than this is colour, and not texture
GRADING = 0.08  # of the frame's side: the smoothing of a backdrop's broad changes of colour
NEARNESS = 0.4  # a patch from a whole frame away counts as this much off in colour
BRIDGE = 0.15  # of the frame's side: half the widest gap in a lesser kind of scenery that is closed
STRAIGHT = 0.004  # what the smooth fill counts for, beside a straight edge that is one pixel away
TRUST = 0.1, 0.2, 0.4, 0.6  # for each round, how much the last guess counts beside known pixels


def filled(materials: Materials, hole: Tensor) -> Tensor:
    """The photo's scenery, continued through a coarse `hole` and behind the subject."""
    smooth, patched, known = _fills(materials, hole, SIDE, _along_lines)
    depth = ramp(distance_to(known), PATCH, 2 * PATCH)  # deep in a hole, patches only repeat
    return patched.lerp(smooth, resize(depth, materials.fine))


def textured(materials: Materials, hole: Tensor) -> Tensor:
    """For a hole as large as the subject: the colours that lie around it, with the texture of small patches."""
    # Nothing says which kind of scenery lies behind the subject, so all count as one.
    scenery = {"scenery": materials.photo.mask(materials.named("scenery"), materials.coarse)}
    photo = Segmented(materials.photo.picture, scenery)
    merged = replace(materials, photo=photo, roles={"scenery": "scenery"})
    smooth, patched, _ = _fills(merged, hole, SMALL_PATCHES_SIDE, continued)
    sigma = TEXTURE * materials.fine_side
    return patched + blur(smooth - patched, sigma)


def _fills(
    materials: Materials, hole: Tensor, side: int, smoothly: Callable[[Tensor, Tensor], Tensor]
) -> tuple[Tensor, Tensor, Tensor]:
    """A smooth fill, one of patches, and a small mask of the scenery that they come from."""
    photo, names = materials.photo, materials.named("scenery")
    size = tuple(max(round(length * min(side / materials.side, 1)), PATCH) for length in materials.coarse)
    size = size[0], size[1]
    kinds = torch.cat([photo.mask([name], size) for name in names], 1) if names else torch.zeros(1, 1, *size)
    hole = resize(hole, size)
    known = ramp(kinds.sum(1, keepdim=True) - hole, 0.7, 0.95)
    if not known.any():
        return photo.picture, photo.picture, known
    # What lies in the hole is the kind that lies nearest. But lesser kinds, such as clothes, only close their gaps.
    is_main = (torch.arange(len(names)) == 0).view(1, -1, 1, 1)
    bridged = closed((kinds * is_main).sum(1, keepdim=True) + hole < 0.5, BRIDGE * side)
    kinds = (12 * (continued(kinds, known, 1.5) + is_main * (1 - blur(bridged, 0.7)))).softmax(1)
    # Patches from a lighter part of a graded backdrop would show as blocks, so the grading is taken out first.
    grading = continued(resize(photo.picture, size), known * kinds[:, :1] + 1e-6, GRADING * side)
    grading = resize(blur(grading, GRADING * side / 2), materials.fine)
    level = photo.picture - grading
    small = resize(level, size)
    smooth = torch.stack([kind * smoothly(small, known * kind**4) for kind in kinds.split(1, 1)]).sum(0)
    places = torch.stack(torch.meshgrid(*map(torch.arange, size), indexing="ij"))[None] / side
    guess = torch.cat([small.lerp(smooth, 1 - known), kinds, NEARNESS * places], 1)
    patched = _patched(level, guess, known, hole)
    return grading + resize(guess[:, :3], materials.fine), grading + patched, known


def _along_lines(picture: Tensor, known: Tensor) -> Tensor:
    """A smooth fill that carries upright and level edges on, such as those of doors and shelves."""
    smooth = continued(picture, known)
    total, weight = STRAIGHT * smooth, torch.full_like(known, STRAIGHT)
    sure = known > 0.5
    for axis, other in ((2, 3), (3, 2)):
        along, across = (
            continued(torch.gradient(smooth, dim=a)[0].square().sum(1, keepdim=True), known, 2)
            for a in (axis, other)
        )
        straightness = ramp((across - along) / (across + along + 1e-4), 0.2, 0.9) ** 2
        for flips in ([], [axis]):
            places = torch.arange(known.shape[axis]).view(-1, *[1] * (3 - axis))
            last = places.where(sure.flip(flips), -1).cummax(axis).values
            colour, trust = (_lasting(x.flip(flips), last, axis).flip(flips) for x in (picture, straightness))
            trust = trust * ((last >= 0) / (places - last + 2)).flip(flips)
            total, weight = total + trust * colour, weight + trust
    return total / weight


def _lasting(x: Tensor, last: Tensor, axis: int) -> Tensor:
    """What lies at the `last` known place and goes on behind it. A stray mark there would be drawn out to a streak."""
    return (
        torch.stack([x.take_along_dim((last - back).clamp_min(0), axis) for back in (0, 2, 4)])
        .median(0)
        .values
    )


def _patched(picture: Tensor, guess: Tensor, known: Tensor, hole: Tensor) -> Tensor:
    """`guess` is a small picture with a smooth fill, and further channels that patches should match in too."""
    size, fine = size_of(guess), size_of(picture)
    sources = (-F.max_pool2d(-known, PATCH, 1)[0, 0] > 0.5).nonzero()
    if not len(sources):
        return resize(guess[:, :3], fine)
    starts = [torch.arange(0, length - PATCH + STRIDE, STRIDE).clamp_max(length - PATCH) for length in size]
    targets = torch.cartesian_prod(*starts)
    targets = targets[_patches(hole, targets).amax(1) > 0]
    candidates, first = _patches(guess, sources), guess
    for trust in TRUST:
        weights = _patches((known + trust * (1 - known)).expand_as(guess), targets)
        costs = weights @ candidates.square().T - 2 * (weights * _patches(guess, targets)) @ candidates.T
        chosen = sources[costs.argmin(1)]
        colours = _quilt(first[:, :3], chosen, targets, size).lerp(first[:, :3], known)
        guess = torch.cat([colours, first[:, 3:]], 1)
    quilt = _quilt(picture, chosen, targets, size)
    # Patches from elsewhere are a little lighter or darker than their new surroundings.
    seam = first[:, :3] - resize(quilt, size)
    return quilt + resize(blur(continued(seam, known * (blur(hole, 1) > 0.02)), 1), fine)


def _patches(x: Tensor, corners: Tensor) -> Tensor:
    windows = x[0].unfold(1, PATCH, 1).unfold(2, PATCH, 1)
    return windows[:, corners[:, 0], corners[:, 1]].transpose(0, 1).flatten(1)


def _quilt(picture: Tensor, sources: Tensor, targets: Tensor, size: tuple[int, int]) -> Tensor:
    """Copy patches, given by their corners in a map of `size`, and blend them where they overlap."""
    full = torch.tensor(size_of(picture))
    scale = full / torch.tensor(size)
    tall, wide = extent = (PATCH * scale).floor().long().clamp_min(1)
    window = (
        torch.outer(*(torch.hann_window(int(length) + 2, periodic=False)[1:-1] for length in extent)) ** 2
    )
    total, weight = 1e-9 * picture, torch.full_like(picture[:, :1], 1e-9)
    corners = (
        (places * scale).ceil().long().minimum(full - extent).tolist() for places in (sources, targets)
    )
    for (from_y, from_x), (y, x) in zip(*corners, strict=True):
        total[..., y : y + tall, x : x + wide] += (
            window * picture[..., from_y : from_y + tall, from_x : from_x + wide]
        )
        weight[..., y : y + tall, x : x + wide] += window
    return total / weight
