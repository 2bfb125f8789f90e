import torch
from PIL import Image
from skimage import data
from styleflow_faces.identity import DlibIdentity

from styleflow_core.networks.pictures import to_tensor

ALIGNED = Image.fromarray(data.astronaut()).crop((138, 20, 311, 193))


def test_size_and_mirroring_leave_a_person_the_same():
    identity, picture = DlibIdentity(), to_tensor(ALIGNED)
    same, mirrored, blank = identity(torch.cat([picture, picture.flip(3), picture * 0]))
    assert (same - mirrored).norm() < 0.35 and (same - blank).norm() > identity.threshold
    for side in (128, 1024):
        assert (same - identity(to_tensor(ALIGNED.resize((side, side))))).norm() < 0.2
    assert identity(picture[:0]).shape == (0, 128)


def test_different_people_are_apart(shared):
    paths = sorted((shared / "data/photos").glob("synthetic-*.jpg"))[:6]
    distances = torch.pdist(DlibIdentity()(torch.cat([to_tensor(Image.open(path)) for path in paths])))
    assert (distances > DlibIdentity.threshold).float().mean() > 0.9
