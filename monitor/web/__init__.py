"""HTTP: receivers, the JSON API and the dashboard."""
