"""Studies and their staff."""
