"""The paper's forest, on the `matrix` and `found` of an .npz file."""

import sys
import time

import numpy as np
from sklearn.ensemble import RandomForestClassifier

if __name__ == "__main__":
    action, source, *target = sys.argv[1:]
    data = np.load(source)
    forest = RandomForestClassifier(100, random_state=0).fit(data["matrix"], data["found"])
    if action == "save":
        import mlflow.sklearn

        mlflow.sklearn.save_model(
            forest,
            target[0],
            pyfunc_predict_fn="predict_proba",
            serialization_format="cloudpickle",
            pip_requirements=[],
        )
    else:
        import shap

        explainer, seconds = shap.TreeExplainer(forest), []
        for row in data["matrix"][:50]:
            start = time.perf_counter()
            explainer.shap_values(row[None], check_additivity=False)
            seconds.append(time.perf_counter() - start)
        print(np.median(seconds))
