"""Cross-fitted models of outcomes, propensities and effects."""
