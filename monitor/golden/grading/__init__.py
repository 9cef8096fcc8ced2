"""Grades a reply against a case. The gate grades the application, and the harvest grades the recorded answer."""
