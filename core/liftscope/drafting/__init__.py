"""A spec in the making: what a user has set by hand, and suggestions for the rest."""
