"""The design matrix of a large logistic fit, in the form in which Newton's method gets through it fastest."""

from typing import Any

import numpy as np
from scipy import sparse

from ndsviz.engine.rows import Matrix

_BLOCK = 2**17  # values at a time, which stay in the processor's cache
_SPARSE_ROWS = 30_000  # the same for a sparse product, which jumps between rows


def gram(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """x' · diag(weight) · x, without a weighted copy of all of x."""
    size = max(_BLOCK // max(x.shape[1], 1), 2_000)
    blocks = (slice(start, start + size) for start in range(0, len(weight), size))
    return np.asarray(sum((x[rows].T * weight[rows]) @ x[rows] for rows in blocks))


class Design:
    """Features, after a column of ones that is never stored.

    The well-filled columns of a sparse matrix are held apart as a dense one. A sparse product is many times slower
    for each pair of values, and a table's numbers fill every row.
    """

    def __init__(self, x: Matrix) -> None:
        self.x, self.shape = x, (x.shape[0], x.shape[1] + 1)
        self._dense, self._sparse, self._places = x, None, np.arange(self.shape[1])
        if sparse.issparse(x):
            filled = np.bincount(x.indices, minlength=x.shape[1]) > x.shape[0] / 5
            self._dense, self._sparse = x[:, filled].toarray(), x[:, ~filled]
            self._places = np.argsort(np.r_[-1, np.flatnonzero(filled), np.flatnonzero(~filled)])

    def __matmul__(self, line: np.ndarray) -> np.ndarray:
        return self.x @ line[1:] + line[0]

    def __rmatmul__(self, values: np.ndarray) -> np.ndarray:
        return np.r_[values.sum(), values @ self.x]

    __array_ufunc__: Any = None  # so that an array on the left leaves the product to this class

    def gram(self, weight: np.ndarray) -> np.ndarray:
        dense, rest = self._dense, self._sparse
        sums, inner = weight @ dense, gram(dense, weight)
        if rest is not None:
            between, within = np.zeros((rest.shape[1], dense.shape[1])), np.zeros((rest.shape[1],) * 2)
            for start in range(0, len(weight), _SPARSE_ROWS):
                rows = slice(start, start + _SPARSE_ROWS)
                block = rest[rows]
                values = block.data * np.repeat(weight[rows], np.diff(block.indptr))
                weighted = sparse.csr_array((values, block.indices, block.indptr), block.shape).T
                between += weighted @ dense[rows]
                within += (weighted.tocsr() @ block).toarray()
            sums, inner = np.r_[sums, weight @ rest], np.block([[inner, between.T], [between, within]])
        whole = np.block([[weight.sum(), sums], [sums[:, None], inner]])
        return whole[np.ix_(self._places, self._places)]
