"""The generator interface, and the architectures that checkpoints hold."""
