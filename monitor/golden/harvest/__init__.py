"""Turns production failures into golden cases."""
