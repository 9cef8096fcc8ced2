"""People's labels: the review queue, and calibration of judges against them."""
