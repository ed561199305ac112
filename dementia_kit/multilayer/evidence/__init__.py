"""Which clusters can be believed, and what they are."""
