"""What a notebook shows and writes, and what it may not."""
