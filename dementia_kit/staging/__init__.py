"""Subtype and stage: routes of disease, and how far along one each person is."""
