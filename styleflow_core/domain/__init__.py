"""What a plugin declares. Nothing here imports torch."""
