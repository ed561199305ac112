"""From a notebook to a published page."""
