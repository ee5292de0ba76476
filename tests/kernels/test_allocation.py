import gc

import numpy as np
import pytest

from syssim.kernels import kernel
from syssim.kernels.allocation import empty, zeros


@kernel
def allocate(rows, columns):
    spoilt = empty((rows, columns), np.int32)
    spoilt[:] = 1
    spoilt = empty(0, np.int32).reshape(0, 0)  # Frees it, so that the zeros may take its memory.
    return zeros((rows, columns), np.int32), zeros(rows, np.bool_), empty(columns), spoilt


@pytest.mark.parametrize("shape", [(0, 3), (1, 1), (7, 33)])
def test_new_arrays_are_like_numpys_and_aligned(shape):
    table, flags, values, _ = allocate(*shape)
    np.testing.assert_array_equal(table, np.zeros(shape, np.int32), strict=True)
    np.testing.assert_array_equal(flags, np.zeros(shape[0], bool), strict=True)
    assert (values.shape, values.dtype, table.flags.c_contiguous) == ((shape[1],), np.float64, True)
    assert table.ctypes.data % 64 == values.ctypes.data % 64 == 0


def test_an_array_too_large_is_an_error():
    with pytest.raises(MemoryError):
        allocate(1 << 40, 1 << 20)


@pytest.mark.parametrize("running", [True, False])
def test_compiling_leaves_the_garbage_collector_as_it_was(running):
    (gc.enable if running else gc.disable)()
    try:
        assert kernel(lambda x: x + 1)(1) == 2
        assert gc.isenabled() == running
    finally:
        gc.enable()
