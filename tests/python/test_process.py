"""The GIL, Ctrl-C and forks."""

import os
import sysconfig

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")

# The timer can fire only if the GIL is released, and a run that is not stopped writes its output.
INTERRUPTED = """
import os, signal, sys, threading
import groupsynch as gs

signal.signal(signal.SIGINT, signal.default_int_handler)
output = sys.argv[1]
data = gs.simulate("so3", {n}, sigma=2, graph="grid")
threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print(gs.solve(gs.simulate("u1", 300, 1, 0.1)).certified)
"""


@pytest.mark.parametrize(
    ("n", "call"),
    [
        (1600, "gs.solve(data, method='sdp', output=output)"),
        (40000, "gs.solve(data, method='sdp', output=output)"),
        (4, "gs.compare('o3', 500, 0.5, 1, trials=100000, output=output)"),
        (4, "gs.compare('u1', 9, 1, 1, methods=lambda _: threading.Event().wait())"),
    ],
    ids=["small", "large", "study", "callable"],
)
def test_ctrl_c_stops_a_run_and_leaves_the_module_usable(python, tmp_path, n, call):
    assert python("-c", INTERRUPTED.format(n=n, call=call), tmp_path / "out.csv") == "True\n"
    assert not any(tmp_path.iterdir())


FORKED = """
import multiprocessing
import groupsynch as gs

def work(n):
    study = gs.compare("u1", n, 0.5, 0.1, trials=2)
    return gs.solve(gs.simulate("o3", n, 0.5, 0.1)).cost, study.rows[0]["mean_loss"]

expected = [work(30), work(400)]
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(work, [30, 400]) == expected)
"""


def test_a_forked_child_gets_the_parents_results(python):
    assert python("-c", FORKED) == "True\n"


def test_the_command_starts_without_numpy(python):
    assert (
        python("-c", "import sys, groupsynch.__main__; print('numpy' in sys.modules)") == "False\n"
    )


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading")
def test_a_free_threaded_python_turns_the_gil_on(python):
    assert python("-c", "import sys, groupsynch._native; print(sys._is_gil_enabled())") == "True\n"
