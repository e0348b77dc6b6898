"""Private. The doors of a sidecar, gRPC and HTTP, and its client."""
