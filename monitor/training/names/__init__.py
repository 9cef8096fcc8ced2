"""Builds the scrubber's name lexicon and name classifier."""
