"""What must happen to a batch before it is scrubbed."""
