"""Edit a picture by naming what should change."""
