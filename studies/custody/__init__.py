"""What must reach everything that is stored: erasure, key rotation, backup and restore."""
