"""numba's compiler, less the work that kernels have no use for, which a first start waits through.

It relies on there being no reference counting, and overrides private methods of numba's.
"""

from collections import Counter
from types import SimpleNamespace
from typing import Any

from numba.core import typed_passes, untyped_passes
from numba.core.analysis import compute_use_defs, must_use_alloca
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.ir import Assign
from numba.core.lowering import Lower

_UNUSED_PASSES = (
    untyped_passes.InlineClosureLikes,  # closures and comprehensions
    untyped_passes.WithLifting,
    untyped_passes.LiteralUnroll,
    typed_passes.NopythonRewrites,  # expressions of whole arrays, which would allocate
)


class _Lower(Lower):
    def _find_singly_assigned_variable(self) -> None:
        """A variable that is set once needs no memory, even if other blocks read it.

        There, each use of a record of arrays would load it whole, for LLVM to pick apart again.
        """
        super()._find_singly_assigned_variable()
        reads, writes = compute_use_defs(self.blocks).usemap, Counter[str]()
        in_memory = must_use_alloca(self.blocks)
        for label, block in sorted(self.blocks.items()):  # The order in which they are lowered.
            in_memory |= reads[label] - writes.keys()
            writes.update(statement.target.name for statement in block.find_insts(Assign))
        self._singly_assigned_vars |= {name for name in writes if writes[name] == 1} - in_memory

    def delvar(self, name: str) -> None:
        """There is no reference to give up."""


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name, lowering_class = "kernel_lowering", _Lower


class _KernelCode(JITCodeLibrary):
    """LLVM code. With fewer than numba's rounds of optimisation, the grower would be slower."""

    def _optimize_functions(self, module: Any) -> None:
        """numba would also set the passes up for each function that is only declared."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)


class _InlinedCode(_KernelCode):
    """LLVM code that is optimised and assembled only as part of its caller.

    numba would do both for a step as well, with all that it calls, and so once for every level.
    """

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None)  # There is no machine code to set it in.

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(Compiler):
    code = _KernelCode

    def compile_extra(self, func: Any) -> Any:
        self.state.library = self.code(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)

    def define_pipelines(self) -> list[Any]:
        [pipeline] = super().define_pipelines()
        pipeline.passes = [
            (_Lowering if stage is typed_passes.NativeLowering else stage, about)
            for stage, about in pipeline.passes
            if stage not in _UNUSED_PASSES
        ]
        pipeline.finalize()
        return [pipeline]


class InlinedCompiler(KernelCompiler):
    code = _InlinedCode
