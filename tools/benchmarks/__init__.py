"""The code behind tools/bench and tools/demo."""
