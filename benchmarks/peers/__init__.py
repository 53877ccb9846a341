"""Scripts that run in the peers' own environment, which `make .venv-peers/installed` builds."""
