"""Pataka beside its peers. `python -m benchmarks [NAME...]` runs the comparisons."""
