"""How soon the demo serves, and how long a training takes at the paper's size."""

import time

from benchmarks.install import Install

if __name__ == "__main__":
    with Install() as veritas:
        for start in ("First start", "Next start"):
            began = time.perf_counter()
            veritas.serve("demo")
            print(f"{start}: {time.perf_counter() - began:.1f} s")
            veritas.stop()
        veritas.env["VERITAS_HOME"] += "/demo"
        trained = veritas("train", "--json")
        rows = sum(own["rows"] for own in trained.json["segments"].values())
        print(f"Training on {rows:,} audited declarations: {trained.seconds:.1f} s")
