import numpy as np
import pytest
from PIL import Image
from skimage import data
from styleflow_faces.alignment import Frame
from styleflow_faces.framer import FaceFramer

ASTRONAUT = Image.fromarray(data.astronaut())
HEAD = ASTRONAUT.crop((100, 0, 350, 250))
CENTRE, SIDE = 125 + 107j, 173  # of the frame in HEAD, checked by eye


def frames(photo):
    """The centre and the top edge of each subject's frame, as complex numbers."""
    corners = [subject.corners @ [1, 1j] for subject in FaceFramer()(photo)]
    return [(points.mean(), points[1] - points[0]) for points in corners]


def test_the_geometry_is_ffhqs():
    points = np.zeros(68, complex)
    points[36:42], points[42:48], points[48], points[54] = 400 + 500j, 600 + 500j, 450 + 700j, 550 + 700j
    assert Frame.from_landmarks(points).corners().tolist() == [[100, 120], [900, 120], [900, 920], [100, 920]]
    points[48:55] += 100j  # a long face sets the size instead
    assert Frame.from_landmarks(points).right == pytest.approx(540)


def test_the_suit_is_no_face_and_the_mask_covers_the_head():
    (subject,) = FaceFramer()(ASTRONAUT)
    assert subject.corners.mean(axis=0) == pytest.approx([225, 107], abs=3)
    mask = subject.mask
    assert mask[16:, 80:176].min() == 1 and mask[100:, 32:224].min() > 0.95
    assert mask[:8, :8].max() == mask[:8, -8:].max() == 0 and np.abs(np.diff(mask)).max() < 0.1


@pytest.mark.parametrize("degrees", [-60, 15, 45, 90])
def test_the_frame_tilts_with_the_head(degrees):
    ((centre, edge),) = frames(HEAD.rotate(-degrees, Image.Resampling.BICUBIC))
    turn = 1j ** (degrees / 90)
    assert abs(centre - (125 + 125j + (CENTRE - 125 - 125j) * turn)) < 3
    assert abs(edge) == pytest.approx(SIDE, rel=0.04) and abs(np.angle(edge / turn, deg=True)) < 6


@pytest.mark.parametrize("box", [(95, 0, 250, 250), (0, 90, 250, 250), (0, 0, 250, 150), (70, 70, 180, 180)])
def test_a_face_cut_by_the_photos_edge(box):
    ((centre, edge),) = frames(HEAD.crop(box))
    assert abs(centre + complex(*box[:2]) - CENTRE) < 4 and abs(edge) == pytest.approx(SIDE, rel=0.05)


def test_the_largest_face_is_first_even_when_tilted():
    photo = Image.new("RGB", (700, 400), "white")
    photo.paste(HEAD.resize((150, 150)), (20, 20))
    photo.paste(HEAD.resize((375, 375)).rotate(50, Image.Resampling.BICUBIC), (300, 10))
    assert [abs(edge) for _, edge in frames(photo)] == pytest.approx([1.5 * SIDE, 0.6 * SIDE], rel=0.05)


def test_cheek_to_cheek_faces_are_two():
    half, photo = HEAD.crop((0, 0, 168, 250)), Image.new("RGB", (336, 250))
    photo.paste(half)
    photo.paste(half.transpose(Image.Transpose.FLIP_LEFT_RIGHT), (168, 0))
    assert len(frames(photo)) == 2


def test_a_small_face_in_a_large_photo():
    photo = Image.new("RGB", (4000, 1000), "grey")
    photo.paste(HEAD, (3000, 500))
    ((centre, _),) = frames(photo)
    assert abs(centre - (3000 + 500j + CENTRE)) < 3


@pytest.mark.parametrize(
    "photo", [ASTRONAUT.crop((50, 260, 330, 512)), Image.new("RGB", (1, 1)), Image.new("RGB", (900, 2))]
)
def test_no_face(photo):
    assert FaceFramer()(photo) == []


def test_a_picture_that_ffhq_aligned_is_its_own_frame(shared):
    with Image.open(shared / "data/photos/ffhq-01223.png") as photo:
        (subject,) = FaceFramer()(photo.convert("RGB"))
    assert np.abs(subject.corners - [[0, 0], [1024, 0], [1024, 1024], [0, 1024]]).max() < 15
