"""Other people's weights that the plugin needs."""

from styleflow_core.plugin import HubFile

DETECTOR = HubFile(
    repository="facebook/detr-resnet-50",
    licence="Apache 2.0",
    sha256="830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
)
FEATURES = HubFile(
    repository="timm/vit_small_patch14_dinov2.lvd142m",
    licence="Apache 2.0",
    sha256="04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
)
