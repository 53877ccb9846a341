"""Taxpayers, declarations and audit outcomes."""
