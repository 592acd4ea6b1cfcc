"""Every Python process of a check loads this. It makes unittest write its results into the folder that
this file is in, since unittest names only the tests that fail. It also has Python import the code under
test where the user's own checkout is installed as editable."""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
CHECKOUT = os.path.join(os.environ.get("MULTI_MODEL_CHECKOUT", HERE), "")
WORKTREE = os.path.join(os.environ.get("MULTI_MODEL_WORKTREE", HERE), "")
STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "passed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "known-failure",
}
NOT_LOADED = "unittest.loader._FailedTest."


def listen(result_class, method, status):
    import json

    original = getattr(result_class, method)
    # Tests put fakes in the place of these, in every module, so they are taken now.
    dumps, open_file, write, close, getpid = json.dumps, os.open, os.write, os.close, os.getpid
    flags, folder = os.O_WRONLY | os.O_CREAT | os.O_APPEND, os.path.join(HERE, "reports")

    def heard(self, test, *details):
        error = details[-1] if details else ""
        # A subtest that passes has no error, and its test is reported by itself.
        if error is not None:
            message = "%s: %s" % (error[0].__name__, error[1]) if isinstance(error, tuple) else ""
            result = {"name": test.id(), "status": status, "message": message}
            if test.id().startswith(NOT_LOADED):
                cause = message.strip().split("\n")[-1]
                result = {"name": test.id()[len(NOT_LOADED) :], "status": "unloaded", "message": cause}
            report = open_file("%s/%d.jsonl" % (folder, getpid()), flags, 0o600)
            write(report, (dumps(result) + "\n").encode())
            close(report)
        return original(self, test, *details)

    setattr(result_class, method, heard)


def relocated(path):
    """The worktree's counterpart of a path of the checkout's own code."""
    real = os.path.join(os.path.realpath(path), "")
    is_code = real.startswith(CHECKOUT) and not real.startswith(WORKTREE) and "site-packages" not in real
    own = WORKTREE + real[len(CHECKOUT) :].rstrip("/")
    is_python = real.startswith(os.path.join(os.path.realpath(sys.base_prefix), "lib", ""))
    return own.rstrip("/") if is_code and not is_python else path


def add_pytest_plugin():
    """While pytest runs its tests the variables are the user's, so that a test can start pytest itself."""
    plugin = sys.modules["multi_model_plugin"] = type(sys)("multi_model_plugin", "PYTEST_DONT_REWRITE")
    users = {
        "PYTEST_ADDOPTS": os.environ.get("MULTI_MODEL_PYTEST_ADDOPTS"),
        "PYTEST_PLUGINS": os.environ.get("PYTEST_PLUGINS"),
    }
    plugins = [name for name in (users["PYTEST_PLUGINS"] or "").split(",") if name not in ("", plugin.__name__)]
    users["PYTEST_PLUGINS"] = ",".join(plugins)
    os.environ["PYTEST_PLUGINS"] = ",".join(plugins + [plugin.__name__])
    ours = {name: os.environ.get(name) for name in users}

    def use(variables):
        for name, value in variables.items():
            os.environ.pop(name, None)
            if value:
                os.environ[name] = value

    plugin.pytest_configure = lambda: use(users)
    plugin.pytest_unconfigure = lambda: use(ours)


class ImportWatcher:
    """Waits for unittest or pytest to be imported, so that no other program pays for that."""

    def find_spec(self, name, path, target=None):
        if name == "_pytest.config" and "PYTEST_CURRENT_TEST" not in os.environ:
            add_pytest_plugin()
        if name == "unittest.runner":
            for method, status in STATUSES.items():
                listen(sys.modules["unittest.result"].TestResult, method, status)


sys.meta_path.insert(0, ImportWatcher())

# An editable install is a folder on the path, or a module with a table of folders.
sys.path[:] = [relocated(folder) if folder else folder for folder in sys.path]
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__") and isinstance(getattr(module, "MAPPING", None), dict):
        module.MAPPING.update({package: relocated(folder) for package, folder in module.MAPPING.items()})

# The user's own sitecustomize, which this one hides, runs too.
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
ours = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = ours
