"""Exhibits of the two clustering reports."""
