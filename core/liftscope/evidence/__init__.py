"""What the data can support, measured on held-out rows."""
