"""The promises that every routine makes on every device, tested from the table."""
