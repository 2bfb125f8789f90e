"""From a photo to a latent code, and back into the photo."""
