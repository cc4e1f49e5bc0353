"""Cross-fitted regressions of y on x. They know nothing of treatment."""
