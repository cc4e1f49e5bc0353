"""Overlap, balance, sensitivity and the checks."""
