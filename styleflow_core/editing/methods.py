"""The names of the editing methods. The command line reads them, so this imports no torch."""

DEFAULT = "default"
PUBLISHED = "published"
BASELINES = {
    "interfacegan": "InterFaceGAN",
    "ganspace": "GANSpace",
    "image2stylegan": "Image2StyleGAN",
    PUBLISHED: "StyleFlow as published",
}
METHODS = {DEFAULT: "Our default", **BASELINES}
