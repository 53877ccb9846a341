"""The pages of tax controllers."""
