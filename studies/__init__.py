"""The Django side: one small app per subject."""
