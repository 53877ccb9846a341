"""The director's desk: what-ifs, selection rules and results."""
