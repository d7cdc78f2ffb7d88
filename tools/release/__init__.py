"""What tools/wheels is made of."""
