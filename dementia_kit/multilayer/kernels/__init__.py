"""The compiled loops behind rules, similarity and merges."""
