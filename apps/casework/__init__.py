"""The tax controller's desk."""
