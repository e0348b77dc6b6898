"""Private. The gRPC door."""
