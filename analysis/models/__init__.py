"""Estimators: whatever learns from data, so that it sits inside a fold by construction."""
