"""Train a StyleGAN2 on pictures, with little computing power."""
