"""Measurements. `docs/benchmarks.md` holds their figures. Run each as `python -m benchmarks.NAME`."""
