"""The environment that keeps numerical libraries to one thread. They read it as they load.

The engine has its own threads. A library's would fight them for the cores, and would add up its
sums in an order that depends on the machine.
"""

ONE_THREAD_EACH = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
