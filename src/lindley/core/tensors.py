"""Other libraries' arrays as NumPy's, without importing those libraries."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.limits import require_memory


def as_array(values: Any, name: str) -> NDArray[Any]:
    """An array, a tensor, a list of tensors or a sparse matrix, uncopied if possible."""
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        return np.array([as_array(each, name) for each in values])
    if hasattr(values, "detach"):  # torch: perhaps with gradients, sparse, or on a GPU
        tensor = values.detach().cpu().to_dense()
        is_foreign = str(tensor.dtype).startswith(("torch.bfloat", "torch.float8"))
        values = (tensor.float() if is_foreign else tensor).numpy()
    elif hasattr(values, "toarray"):  # SciPy
        n_bytes = math.prod(values.shape) * values.dtype.itemsize
        require_memory(n_bytes, f"{name}, made dense,", "Reduce its width, as by TruncatedSVD.")
        values = values.toarray()
    array: NDArray[Any] = np.asanyarray(values)
    return array
