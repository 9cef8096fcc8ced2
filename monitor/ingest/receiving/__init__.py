"""OTLP's export calls, and the gRPC server that takes them."""
