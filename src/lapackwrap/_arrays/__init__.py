"""Arrays of any library: their memory, types, devices and streams. Knows no routine."""
