"""Estimates and tests from scores."""
