"""Where a car stands in the generator's picture: centred, in its own proportions, as large as fits."""

HEIGHT, WIDTH = 128, 192
LARGEST_HEIGHT, LARGEST_WIDTH = 106, 180


def scale_for(width: float, height: float) -> float:
    """Picture pixels to a photo pixel, for a car in a box of this size."""
    return min(LARGEST_WIDTH / width, LARGEST_HEIGHT / height)
