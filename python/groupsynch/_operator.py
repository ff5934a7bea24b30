"""The matrix X as SciPy's solvers take it. Only this module needs SciPy."""

import numpy as np
from scipy.sparse import coo_array  # type: ignore[import-untyped]
from scipy.sparse.linalg import LinearOperator  # type: ignore[import-untyped]

from . import _native
from ._arrays import Array, flat


class Operator(LinearOperator):  # type: ignore[misc]
    """The Hermitian matrix X of a `Dataset`, known by its products."""

    def __init__(self, native: _native.Operator, size: int, is_complex: bool) -> None:
        super().__init__(np.complex128 if is_complex else np.float64, (size, size))
        self.native = native

    def _matmat(self, vectors: Array) -> Array:
        vectors = np.asarray(vectors)
        dtype = np.complex128 if "c" in (vectors.dtype.kind, self.dtype.kind) else np.float64
        if vectors.size == 0:
            return np.zeros(vectors.shape, dtype)
        # A real matrix takes the two parts of a complex column as two columns.
        product = self.native.multiply(flat(vectors, dtype).view(self.dtype), vectors.shape[1])
        return product.view(dtype).reshape(vectors.shape)

    def _matvec(self, vector: Array) -> Array:
        return self._matmat(vector.reshape(-1, 1))

    def _adjoint(self) -> "Operator":
        return self


def to_sparse(native: _native.Operator, size: int) -> object:
    rows, columns, values = native.entries()
    return coo_array((values, (rows, columns)), shape=(size, size)).tocsr()
