import dlib
import numpy as np
import torch
from PIL import Image
from skimage import data
from styleflow_faces import dlib_models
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


def test_the_embedding_is_dlibs_own():
    pixels = np.array(ALIGNED.resize((256, 256), Image.Resampling.LANCZOS))
    shape = dlib_models.landmark_finder(5)(pixels, dlib_models.detect_aligned(pixels, least_score=0)[0])
    original = dlib.face_recognition_model_v1(str(dlib_models.file("dlib_face_recognition_resnet_model_v1")))
    expected = torch.tensor(list(original.compute_face_descriptor(pixels, shape)))
    assert torch.allclose(DlibIdentity()(to_tensor(ALIGNED))[0], expected, atol=1e-4)


def test_its_gradient_leads_towards_another_face():
    identity, picture = DlibIdentity(), to_tensor(ALIGNED.resize((256, 256))).requires_grad_()
    other = identity(picture.detach().flip(3) * 0.5)
    distance = (identity(picture) - other).norm()
    (gradient,) = torch.autograd.grad(distance, picture)
    nearer = picture.detach() - 1.5 * gradient / gradient.norm()
    assert (identity(nearer) - other).norm() < 0.9 * distance
