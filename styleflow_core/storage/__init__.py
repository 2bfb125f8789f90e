"""Writing files whole or not at all, and only where nothing is lost."""
