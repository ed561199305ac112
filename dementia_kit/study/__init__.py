"""A study's settings, declared once, and the cohort that they open."""
