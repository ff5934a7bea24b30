"""The GIL, Ctrl-C and forks. A run that should be stopped would outlast the fixture's timeout."""

import os

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")

# The timer can fire only if the GIL is released.
INTERRUPTED = """
import os, signal, threading
import groupsynch as gs

signal.signal(signal.SIGINT, signal.default_int_handler)
data = gs.simulate("so3", {n}, sigma=2, graph="grid")
threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {call}
    os._exit(1)
except KeyboardInterrupt:
    print(gs.solve(gs.simulate("u1", 300, 1, 0.1)).certified)
"""


@pytest.mark.parametrize(
    ("n", "call"),
    [
        (1600, "gs.solve(data, method='sdp')"),
        (40000, "gs.solve(data, method='sdp')"),
        (4, "gs.compare('o3', 500, 0.5, 1, trials=100000)"),
        (4, "gs.compare('u1', 9, 1, 1, methods=lambda _: threading.Event().wait())"),
    ],
    ids=["small", "large", "study", "callable"],
)
def test_ctrl_c_stops_a_run_and_leaves_the_module_usable(python, n, call):
    assert python("-c", INTERRUPTED.format(n=n, call=call)) == "True\n"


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
