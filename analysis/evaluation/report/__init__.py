"""Results as pages: one file that reads offline, or a fragment for the staff site."""
