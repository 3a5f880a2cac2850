"""What a server must live through. Each module is a row or two of the table."""
