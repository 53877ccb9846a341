"""One job row, one runner. Each app registers its jobs in `ready()`."""
