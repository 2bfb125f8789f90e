"""Any generator file that the core reads, and our own safetensors form of it."""

from pathlib import Path

from styleflow_core.checkpoints import nvidia_pytorch, nvidia_tensorflow, rosinality
from styleflow_core.checkpoints.assembly import assemble_stylegan1, assemble_stylegan2
from styleflow_core.checkpoints.mobilestylegan import is_mobilestylegan, load_mobilestylegan
from styleflow_core.checkpoints.reader import explaining, is_our_own, read_checkpoint
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.generators.generator import Generator
from styleflow_core.networks.generators.mobilestylegan import MobileStyleGAN
from styleflow_core.networks.generators.stylegan1 import StyleGAN1
from styleflow_core.networks.generators.stylegan2 import StyleGAN2
from styleflow_core.storage.tensors import load_tensors, save_tensors

KIND = "generator"
LAYOUTS = (nvidia_tensorflow.load, nvidia_pytorch.load, rosinality.load)
"""Each gives None for content that is not in its layout."""


def load_generator(path: Path) -> Generator:
    """On the CPU, in evaluation mode, without gradients for its weights."""
    with explaining(path):
        if is_our_own(path):
            return _load_converted(path)
        if is_mobilestylegan(path):
            return load_mobilestylegan(path)
        content = read_checkpoint(path)
        for load in LAYOUTS:
            if (generator := load(content)) is not None:
                return generator
    raise StyleFlowError(
        f"{path} holds no generator that StyleFlow knows. "
        "Give a StyleGAN 1 or 2 checkpoint from NVIDIA, rosinality, PTI, e4e or pSp."
    )


def save_generator(generator: Generator, path: Path, *, half: bool = False) -> None:
    """With `half`, the file is half the size and the pictures differ slightly."""
    if not isinstance(generator, StyleGAN1 | StyleGAN2 | MobileStyleGAN):
        raise StyleFlowError(f"{type(generator).__name__} is not a network that StyleFlow can convert.")
    if isinstance(generator, MobileStyleGAN):
        details = {"network": "mobilestylegan", "settings": {}}
    else:
        network = "stylegan1" if isinstance(generator, StyleGAN1) else "stylegan2"
        details = {"network": network, "settings": generator.settings.model_dump()}
    save_tensors(path, KIND, generator.state_dict(), details, half=half)


def _load_converted(path: Path) -> Generator:
    tensors, details = load_tensors(path, KIND)
    match details["network"]:
        case "stylegan1":
            return assemble_stylegan1(tensors, **details["settings"])
        case "stylegan2":
            return assemble_stylegan2(tensors, **details["settings"])
        case "mobilestylegan":
            return MobileStyleGAN(tensors).eval().requires_grad_(False)
    raise StyleFlowError(f"{path} holds a network that this release does not know. Upgrade StyleFlow.")
