"""What the functions share: keywords, `out=`, failures, and NumPy's conventions."""
