"""Model sets, training and scoring jobs, and stored scores."""
