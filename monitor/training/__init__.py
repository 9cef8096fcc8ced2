"""Scripts that build the shipped weights. They are not part of the wheel."""
