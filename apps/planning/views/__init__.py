"""The pages of heads of department, and the director's approval."""
