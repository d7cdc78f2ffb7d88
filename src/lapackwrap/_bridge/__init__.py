"""The route from a Python call to the core."""
