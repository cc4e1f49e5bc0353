"""Effects and choices for rows, as tables and files."""
