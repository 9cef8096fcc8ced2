"""The golden set: harvesting failures into it, and gating releases on it."""
