"""By analysis: the figures, tables and sentences that are too long for a cell."""
