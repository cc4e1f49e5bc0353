"""Files to typed tables, and back."""
