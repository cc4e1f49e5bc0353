"""From a file's bytes to columns of text: containers, dialects, sheets, and where the table lies."""
