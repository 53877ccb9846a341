"""The analyst's way in: upload, match the columns, read the summary, load."""
