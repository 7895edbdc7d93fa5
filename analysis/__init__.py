"""The science. It never imports Django, so it works from a notebook."""
