"""The analyst's comparisons of learners, and the factor study."""
