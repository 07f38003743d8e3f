"""Other programs' objects and files."""
