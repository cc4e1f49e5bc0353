"""Outcome and propensity models, support, and doubly robust scores."""
