"""Cholesky factors straight from LAPACK: on small matrices, the checks of numpy and scipy cost the most."""

import numpy as np
from scipy.linalg import lapack

from monots.arrays import Floats


def cholesky(matrix: Floats) -> Floats:
    """The lower factor."""
    root, failed = lapack.dpotrf(matrix, lower=True)
    if failed:
        raise np.linalg.LinAlgError("Matrix is not positive definite")
    return np.asarray(root)


def solve_lower(root: Floats, target: Floats, transposed: bool = False) -> Floats:
    """``x`` in ``root @ x = target``, or in ``root.T @ x = target``."""
    return np.asarray(lapack.dtrtrs(root, target, lower=True, trans=transposed)[0]) if len(root) else target
