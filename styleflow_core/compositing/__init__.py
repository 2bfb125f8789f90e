"""A photo, its regions and two drawings, to the edited photo."""
