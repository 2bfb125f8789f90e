"""A framed picture to its latent."""
