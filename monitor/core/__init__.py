"""Types and functions that every other package uses: time, errors, trace parts and text handling."""
