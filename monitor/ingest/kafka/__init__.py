"""Kafka as a source. Only `consumer` and `client` import the Kafka library."""
