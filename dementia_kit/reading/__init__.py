"""From a file to a table: formats, layout, numbers and missing codes."""
