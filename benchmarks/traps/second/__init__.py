"""A second set of misleading and clean tables."""
