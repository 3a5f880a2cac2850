"""The gRPC port: what its faces share, and the `inkdigit.v1` face."""
