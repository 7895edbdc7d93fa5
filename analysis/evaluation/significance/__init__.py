"""Which features go with the label, tested on one summary per participant."""
