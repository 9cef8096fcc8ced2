"""Picks the turns that model judges see."""
