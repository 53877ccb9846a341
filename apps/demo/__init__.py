"""The synthetic administration."""
