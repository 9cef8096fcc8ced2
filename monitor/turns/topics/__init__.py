"""Topics: segments for the turns that have no tags."""
