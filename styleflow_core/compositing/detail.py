"""Carry what the generator cannot draw through an edit.

The generator draws a likeness of the photo, and the edited likeness. Between the two lie an optical flow and a
smooth change of shading. Wherever those explain the edit, they are applied to the photo itself, so its eyes,
skin and jewellery stay its own. Elsewhere the edit shows something new. There the generator's drawing is used,
with as much of the photo's difference from the likeness as leaves no ghost.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from styleflow_core.compositing.background import Outlines
from styleflow_core.compositing.fields import blur, dilate, follower, ramp, spread
from styleflow_core.compositing.motion import Motion, length
from styleflow_core.domain.manifest import EVERYWHERE, Box
from styleflow_core.networks.resizing import resize

FLOW_SIDE = 256
# Local differences that are left unexplained, on the −1…1 scale, between which a thing stops being the same:
# where an edit is meant to draw something new, and where it is not.
STRICT, LENIENT = (0.05, 0.17), (0.14, 0.32)
RECOLOURED = 0.15, 0.4
FEATHER = 0.03  # of the frame, around a box
BOOST = 0.4  # smoothing weakens the shading of what stands still, and this makes that up
HEADROOM = (
    0.75  # the share of the way to white that light may take a place, so that its detail does not burn out
)


def carry_detail(
    photo: Tensor,
    likeness: Tensor,
    edited: Tensor,
    redrawn: Sequence[Box] = (EVERYWHERE,),
    outlines: Outlines | None = None,
) -> tuple[Tensor, Tensor]:
    """The edited picture with the photo's detail, and a map of where that detail stayed in its place.

    All three are (1, 3, height, width). `redrawn` is where the edit is meant to draw something new.
    """
    size = photo.shape[2], photo.shape[3]
    small = round(size[0] * FLOW_SIDE / max(size)), round(size[1] * FLOW_SIDE / max(size))
    half = small[0] // 2, small[1] // 2  # enough for all the smooth maps
    likeness, edited = likeness.clamp(-1, 1), edited.clamp(-1, 1)
    after, covered = resize(edited, small), _covered(redrawn, half).to(photo.device)
    motion = Motion.between(resize(likeness, small), after, covered, outlines.stirred if outlines else None)
    was = now = torch.ones_like(covered)
    if outlines:
        was = follower(motion.shift, half)(resize(outlines.was, half)).clamp(0, 1)
        now = resize(outlines.solid, half)
    own, same, hue_kept = _shares(motion, covered, was, now)

    follow = follower(motion.shift, size)
    moved = follow(photo)
    smooth = blur(resize(moved, half), 2)
    shading = spread(motion.change, (was * now).square(), (6, 2)) * ramp(blur(now, 1.5), 0.55, 1)
    shading = shading + BOOST * (1 - motion.moving) * (shading - _hue(shading))
    shading = torch.minimum(shading, HEADROOM * (1 - smooth).clamp_min(0))
    level = blur(resize(motion.before, half).sum(1, keepdim=True), 2) + 3.5
    contrast = (1 + shading.sum(1, keepdim=True) / level).clamp(0.3, 1.1)  # detail dims with the light
    shading = shading + (1 - contrast) * smooth
    shaded = torch.addcmul(resize(shading, size), resize(contrast, size), moved)

    missed = resize(moved, small) - motion.before
    recoloured = ramp(
        length(_hue(blur(motion.change, 1))), *RECOLOURED
    )  # the old colour must not show through
    tint = _hue(missed) * resize(hue_kept * (1 - recoloured) - same * contrast * recoloured, small)
    if outlines:
        ground = outlines.tint(resize(moved, half) - resize(after, half))
        tint = tint + resize(resize(ground, half) * (1 - same), small)
    drawn = torch.addcmul(
        edited + resize(tint, size), resize(same * contrast, size), moved - follow(likeness)
    )

    result = drawn.lerp(shaded, resize(own, size))
    kept = torch.maximum(own, same) * ramp(length(resize(motion.shift, half)), 1, 0)
    if outlines:
        vacated = resize(outlines.vacated, half)
        result, kept = (
            result.lerp(resize(outlines.ground(photo), size), resize(vacated, size)),
            kept * (1 - vacated),
        )
        far = ramp(resize(outlines.stirred, half), 0.3, 0)
        result, kept = result.lerp(photo, resize(far, size)), torch.maximum(kept, far)
    return result, resize(kept, size)


def _shares(motion: Motion, redrawn: Tensor, was: Tensor, now: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Where the photo itself serves; elsewhere, where its difference from the likeness does, and where only its hue.

    `was` is the subject's old matte, moved, and `now` its new one.
    """
    mismatch = motion.mismatch
    crossed = blur(dilate(ramp((ramp(was, 0.06, 0.7) - now).abs(), 0.25, 0.6), 2), 1.5)
    # The generator's background is not the photo's, so along an outline that the flow follows, a mismatch is no news.
    inside = ramp(blur(was * now, 2), 0.6, 0.9)
    unlike = ramp(mismatch, *LENIENT) * inside
    new = torch.stack(
        [
            redrawn * ramp(blur(torch.maximum(was, now), 2), 0.05, 0.4),
            crossed * ramp(mismatch, *STRICT),
            motion.moving * torch.maximum(unlike, motion.stretched * now),
        ]
    ).amax(0)
    same = (1 - ramp(mismatch, *STRICT)) * (1 - crossed) * (1 - motion.stretched * motion.moving)
    return 1 - new, same, (inside - unlike - same).clamp_min(0)


def _hue(colours: Tensor) -> Tensor:
    return colours - colours.sum(1, keepdim=True) / 3


def _covered(boxes: Sequence[Box], size: tuple[int, int]) -> Tensor:
    down, across = (torch.linspace(0, 1, side) for side in size)
    cover = torch.zeros(size)
    for left, top, right, bottom in boxes:
        beyond = (
            torch.maximum(top - down, down - bottom)[:, None],
            torch.maximum(left - across, across - right),
        )
        cover = torch.maximum(cover, ramp(beyond[0], FEATHER, 0) * ramp(beyond[1], FEATHER, 0))
    return cover[None, None]
