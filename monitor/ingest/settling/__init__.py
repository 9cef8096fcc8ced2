"""The job that stores quiet traces as turns, and the segments that depend on other turns."""
