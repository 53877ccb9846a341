"""The REST endpoint that an e-filing portal calls."""
