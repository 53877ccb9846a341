"""Run each as `python -m benchmarks.NAME`. `docs/benchmarks.md` holds their figures."""
