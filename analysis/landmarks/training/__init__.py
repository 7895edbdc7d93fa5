"""Rebuilds the weights of the `robust` detector. It needs the `train` extra."""
