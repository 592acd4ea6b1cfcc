"""Every Python process of a check loads this. It makes unittest write its results into the folder that
this file is in, since unittest names only the tests that fail."""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def listen(result_class, method, status):
    import json

    original = getattr(result_class, method)

    def heard(self, test, *details):
        error = details[-1] if details else ""
        # A subtest that passes has no error, and its test is reported by itself.
        if error is not None:
            message = "%s: %s" % (error[0].__name__, error[1]) if isinstance(error, tuple) else ""
            with open(os.path.join(HERE, "reports", "%d.jsonl" % os.getpid()), "a") as report:
                report.write(json.dumps({"name": test.id(), "status": status, "message": message}) + "\n")
        return original(self, test, *details)

    setattr(result_class, method, heard)


class ImportWatcher:
    """Waits for unittest to be imported, so that no other program pays for that."""

    def find_spec(self, name, path, target=None):
        if name == "unittest.runner":
            for method, status in STATUSES.items():
                listen(sys.modules["unittest.result"].TestResult, method, status)


sys.meta_path.insert(0, ImportWatcher())

# The user's own sitecustomize, which this one hides, runs too.
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
ours = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = ours
