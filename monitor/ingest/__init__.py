"""Decodes what clients send into parts, scrubs them and stores them."""
