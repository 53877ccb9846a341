"""Files and SQL sources in: read, map, check, load."""
