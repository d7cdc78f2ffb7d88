"""Other packages' ways into this one. None of those is imported until a program uses it."""
