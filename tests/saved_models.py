"""Saved models, opened in a process that has neither their training data nor their cache."""

import os
import pickle
import subprocess
import sys

_PREDICT = """
import pickle, sys, warnings
import lindley

warnings.simplefilter("ignore", lindley.LindleyWarning)
cases = pickle.load(sys.stdin.buffer)
found = {name: lindley.load_model(path).predict_proba(rows) for name, (path, rows) in cases.items()}
pickle.dump(found, sys.stdout.buffer)
"""


def probabilities_elsewhere(cases, empty_folder):
    """`{name: (model file, new rows)}` to `{name: probabilities}`, by one new process."""
    run = subprocess.run(
        [sys.executable, "-c", _PREDICT],
        input=pickle.dumps(cases),
        capture_output=True,
        cwd=empty_folder,
        env={**os.environ, "LINDLEY_CACHE": str(empty_folder / "cache")},
    )
    assert run.returncode == 0, run.stderr.decode()
    return pickle.loads(run.stdout)
