"""Takes, their original audio, and the landmarks and features measured on them."""
