"""The Turnwatch service. Its interface is the command line and HTTP, not these modules."""
