"""Other people's weights that the attribute functions need."""

from styleflow_core.plugin import Download

DPR = Download(
    url="https://raw.githubusercontent.com/zhhoper/DPR/737efadaf09a2f0f2f8b1e7f8372c6734dfaa5bc/"
    "trained_model/trained_model_1024_03.t7",
    filename="trained_model_1024_03.t7",
    licence="research use only (Zhou et al., Deep Single Image Portrait Relighting)",
    sha256="e2a1d88fa0f6bf8a2a284df658eaaf17eba4b818965742f885a9cce93ae1f288",
)
