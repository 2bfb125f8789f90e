"""Other people's weights that the plugin needs."""

from styleflow_core.plugin import HubFile

DETECTOR = HubFile(
    repository="facebook/detr-resnet-50",
    licence="Apache 2.0",
    sha256="830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
)
