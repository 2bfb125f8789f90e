"""What a picture shows of fibres, such as hair or fur. `side` is the frame's, in the picture's pixels.

At their edge a pixel is a mixture: picture = share × fibres + (1 − share) × behind.
"""

from torch import Tensor

from styleflow_core.networks.maps import blur, continued, ramp, smooth_ramp

EDGE, STRAND = 1 / 70, 1 / 250  # of the frame's side
# On the pictures' scale.
DISTINCT = 0.17  # fibres that differ this much from what is behind can be told from it
SEEN = 0.003, 0.016  # between these, strands show


def unmixed(picture: Tensor, mask: Tensor, side: float) -> tuple[Tensor, Tensor]:
    """The fibres' share of each pixel, and their own colour there."""
    edge = EDGE * side
    near, far = blur(mask, edge), blur(mask, 3 * edge)
    inside, outside = mask * ramp(far, 0.5, 1) ** 2, (1 - mask) * ramp(near, 0.3, 0.05)
    front, behind = continued(picture, inside + mask**4 / 100, 4 * edge), continued(picture, outside, edge)
    keyed, contrast = _keyed(picture, front, behind)
    by_colour = ramp(keyed, 0.1, 0.9) * smooth_ramp(near, 0.02, 0.3)
    # Where dark meets dark the mask's edge is a guess. Dye that fades out there passes for shadow.
    faded = mask * smooth_ramp(near, 0.2, 0.8)
    share = faded.lerp(by_colour, contrast**2 / (contrast**2 + DISTINCT**4))
    # A sure mask stands, since a highlight would key as a gap. Only the very colour of what is behind overrules it.
    is_behind = ramp((picture - behind).square().mean(1, keepdim=True) / (contrast + 1e-4), 0.06, 0.01)
    overruled = is_behind * smooth_ramp(far, 0.95, 0.65)
    share = share.lerp(mask, smooth_ramp(blur(mask, edge / 3), 0.6, 0.95) * (1 - overruled))
    return share, (front + share * (picture - behind.lerp(front, share))).clamp(-1, 1)


def loose_strands(picture: Tensor, mask: Tensor, behind: Tensor, side: float) -> tuple[Tensor, Tensor]:
    """The share and colour of those that fly clear of the fibres' `mask`, where what is `behind` them is plain."""
    edge = EDGE * side
    clear = behind * ramp(blur(mask, 2 * edge), 0.2, 0.02)
    front, backdrop = continued(picture, mask**4 + 1e-6, 2 * edge), continued(picture, clear + 1e-6, 3 * edge)
    # The strands themselves tint that first guess.
    bare = behind * ramp(_keyed(picture, front, backdrop)[0], 0.1, 0)
    share, contrast = _keyed(picture, front, continued(picture, bare + 1e-6, 2 * edge))
    near = smooth_ramp(blur(mask, 3 * edge), 0.01, 0.12)
    return ramp(share, 0.06, 1) * near * behind * contrast**2 / (contrast**2 + (2 * DISTINCT) ** 4), front


def strands(picture: Tensor, side: float) -> Tensor:
    """About 1 on a strand, and −1 in the gap beside it."""
    relief = _relief(picture, side)
    return relief / (blur(relief.abs(), EDGE * side) + SEEN[0])


def lightenable(picture: Tensor, mask: Tensor, side: float) -> Tensor:
    """How much lightening each place can take. Flat shadow would turn to haze, and a pale edge would glow."""
    inside = mask * ramp(blur(mask, EDGE * side / 2), 0.8, 1)
    seen = ramp(continued(_relief(picture, side).abs(), inside + 1e-6, 3 * EDGE * side), *SEEN)
    shade = picture.mean(1, keepdim=True)
    pale = ramp(blur(shade, STRAND * side) - continued(shade, inside**4 + 1e-6, 10 * EDGE * side), 0, 0.3)
    return seen * (1 - rim_of(mask, side) * pale.clamp_min(0.35))


def rim_of(mask: Tensor, side: float) -> Tensor:
    """Where what is behind the fibres shines through them."""
    return smooth_ramp(blur(mask, 1.5 * EDGE * side), 0.98, 0.6)


def frayed(share: Tensor, relief: Tensor) -> Tensor:
    """A share that is unsure would be a haze. It rises on some strands, and falls on others."""
    return (share + share * (1 - share) * relief).clamp(0, 1)


def _keyed(picture: Tensor, front: Tensor, behind: Tensor) -> tuple[Tensor, Tensor]:
    """How far each pixel's colour lies from `behind` towards `front`, and the squared difference of those two."""
    contrast = (front - behind).square().mean(1, keepdim=True)
    return ((picture - behind) * (front - behind)).mean(1, keepdim=True) / (contrast + 1e-4), contrast


def _relief(picture: Tensor, side: float) -> Tensor:
    shade = picture.mean(1, keepdim=True)
    return shade - blur(shade, STRAND * side)
