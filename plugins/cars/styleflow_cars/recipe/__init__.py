"""How the shipped weights are made, from the Stanford Cars photos."""
