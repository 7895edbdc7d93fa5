"""A study of synthetic voices, to try Pataka on."""
