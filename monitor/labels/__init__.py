"""People's labels: taking them in, and holding judges against them."""
