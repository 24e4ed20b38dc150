"""Makes a bundle's kernels the same for the computer that builds it and all those that run it."""

import os
import re
import sys


def aim_at_any_computer() -> None:
    """Call it before numba is imported.

    Kernels for the baseline processor time the same as those for AVX2 or AVX-512, as they mostly
    wait for branches and memory.
    """
    os.environ["NUMBA_CPU_NAME"] = "generic"
    os.environ.pop("NUMBA_CPU_FEATURES", None)
    if sys.platform == "darwin":
        from llvmlite import binding

        # There LLVM puts the system's release in the triple, by which numba files machine code.
        triple = re.sub(r"darwin.*", "darwin23", binding.get_process_triple())
        binding.get_process_triple = lambda: triple
