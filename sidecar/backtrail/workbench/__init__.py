"""Private. The use cases. The command line and the Python API are thin doors to them."""
