"""New arrays for kernels, as from `numpy.empty` and `numpy.zeros`.

Numba compiles each of NumPy's two as a function of its own, for every type and shape, which would take an eighth of a
first run. These need no function. They also start on a 64-byte boundary, so that no vector straddles two cache lines.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from syssim.kernels.compiler import in_python
from syssim.kernels.interpreted import VECTOR_BYTES


def _allocation(shape: Any, dtype: Any, *, zeroed: bool) -> Any:
    """Return the signature and the code of a new C-ordered array, for a length or a tuple of lengths."""
    dimensions = len(shape) if isinstance(shape, types.BaseTuple) else 1
    kind = types.Array(types.float64 if dtype is None else dtype.dtype, dimensions, "C")
    lengths = types.UniTuple(types.intp, dimensions) if isinstance(shape, types.BaseTuple) else types.intp

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sizes = [args[0]] if lengths == types.intp else cgutils.unpack_tuple(builder, args[0])
        element = context.get_data_type(kind.dtype)
        steps = [context.get_constant(types.intp, context.get_abi_sizeof(element))]
        for size in reversed(sizes):
            steps.insert(0, builder.mul(steps[0], size))
        memory = context.nrt.meminfo_alloc_aligned(builder, steps[0], VECTOR_BYTES)
        data, array = context.nrt.meminfo_data(builder, memory), context.make_array(kind)(context, builder)
        if zeroed:
            cgutils.memset(builder, data, steps[0], 0)
        first = builder.bitcast(data, element.as_pointer())
        context.populate_array(array, data=first, shape=sizes, strides=steps[1:], itemsize=steps[-1], meminfo=memory)
        return array._getvalue()

    return kind(lengths, dtype or types.none), generate


@in_python(np.empty)
@intrinsic
def empty(_: Any, shape: Any, dtype: Any = None) -> Any:
    """Return an array of a `shape` and a NumPy `dtype`, float64 by default, whose values are not set."""
    return _allocation(shape, dtype, zeroed=False)


@in_python(np.zeros)
@intrinsic
def zeros(_: Any, shape: Any, dtype: Any = None) -> Any:
    """Return an array of zeros of a `shape` and a NumPy `dtype`, float64 by default."""
    return _allocation(shape, dtype, zeroed=True)
