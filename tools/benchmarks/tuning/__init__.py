"""What the commands that measure thresholds and fast paths need."""
