"""Exhibits of the report on cognition."""
