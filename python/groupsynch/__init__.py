"""Group synchronization: phases, rotations, signs and permutations from noisy pairwise ratios.

>>> import groupsynch as gs
>>> gs.solve(["a", "b", "a"], ["b", "c", "c"], [-1, -1, 1], group="z2").elements
array([ 1., -1.,  1.])
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._api import *
else:
    # Loaded on first use: importing NumPy would take the command longer than most solves.
    def __getattr__(name):
        # Python asks here for a private module before it imports that.
        if name in ("__all__", "__version__") or not name.startswith("_"):
            api = import_module("._api", __name__)
            if hasattr(api, name):
                return globals().setdefault(name, getattr(api, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __getattr__("__all__")
