"""Learners. Each fits to a matrix with empty cells, and gives a `Fitted` model."""
