"""How kernels are compiled, and where the machine code is kept."""

import atexit
import contextlib
import functools
import hashlib
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
import platformdirs
from llvmlite import binding as llvm  # type: ignore[import-untyped]
from numba.core import ir
from numba.core.caching import FunctionCache, UserProvidedCacheLocator
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import cpu_target
from numba.core.rewrites import Rewrite, register_rewrite
from numba.core.types import unliteral

Function = TypeVar("Function", bound=Callable[..., Any])

# Without the runtime there is no reference counting, which would cost more than a small tree does.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
SCRATCH_VARIABLE = "FORESTSCOPE_SCRATCH_KERNELS"

children_have_ended = threading.Event()
"""Clear while other processes fill the cache. A kernel that is not in it yet then waits."""
children_have_ended.set()


def cache_key() -> str:
    """A hash of the kernels' whole source, since numba misses edits to a callee."""
    here = Path(__file__).parent
    sources = [*sorted(here.glob("*.py")), here.parent / "randomness.py"]
    # numba compiles afresh for each of these, so one's folder must not look complete to another.
    tools = repr((sys.version_info[:2], numba.__version__, _processor())).encode()
    return hashlib.sha256(tools + b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]


@functools.cache
def cache_folder() -> Path:
    """A writable folder named after the key."""
    if inherited := os.environ.get(SCRATCH_VARIABLE):
        return Path(inherited)
    folder = platformdirs.user_cache_path("forestscope", appauthor=False) / "kernels" / cache_key()
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        return folder
    # The child processes that compile have to fill this same folder.
    scratch = os.environ[SCRATCH_VARIABLE] = tempfile.mkdtemp(prefix="forestscope-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    return Path(scratch)


def _processor() -> tuple[str, ...]:
    """The system, model and instruction sets by which numba files machine code."""
    return cpu_target.target_context.codegen().magic_tuple()


class _Locator(UserProvidedCacheLocator):
    """numba's own would tie the files to the program's place, and in a bundle to its executable."""

    def get_cache_path(self) -> str:
        return str(cache_folder() / "code")

    def get_source_stamp(self) -> None:
        """The key has seen to that."""

    @classmethod
    def from_function(cls, py_func: Any, py_file: str) -> "_Locator":
        return cls(py_func, py_file)


class _KernelCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first import all that compiling needs, scipy's linear algebra included."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        """Of its LLVM code, only the names. The rest is slow to read, and no kernel calls it."""
        code = data.library._get_module_for_linking()
        names = (
            it.name for it in (*code.functions, *code.global_variables) if not it.is_declaration
        )
        lines = (f'@"{name}" = global i8 0\n' for name in names)
        data.library._shared_module = llvm.parse_assembly("".join(lines))
        super().save_overload(sig, data)

    def has_code(self, signature: Any) -> bool:
        files, codegen = self._cache_file, cpu_target.target_context.codegen()
        name = files._load_index().get(self._index_key(signature, codegen))
        return name is not None and Path(files._data_path(name)).exists()


@register_rewrite("before-inference")
class _FixedFields(Rewrite):
    """A field that an argument's class fixes is a constant. numba then skips the dead branches."""

    def __init__(self, state: Any) -> None:
        self._classes = [getattr(argument, "instance_class", None) for argument in state.args]

    def match(self, func_ir: Any, block: Any, typemap: Any, calltypes: Any) -> bool:
        self._block, self._fixed = block, []
        for line in block.find_insts(ir.Assign):
            if getattr(line.value, "op", None) == "getattr":
                match func_ir._definitions[line.value.value.name]:
                    case [ir.Arg(index=index)]:
                        field = getattr(self._classes[index], line.value.attr, None)
                        if isinstance(field, int | float):
                            self._fixed.append((line, field))
        return bool(self._fixed)

    def apply(self) -> Any:
        for line, field in self._fixed:
            line.value = ir.Const(field, line.loc)
        return self._block


class _InlinedCode(JITCodeLibrary):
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


class _WholeCode(JITCodeLibrary):
    """It is optimised as a whole, so numba's earlier passes over each function would be wasted."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def add_ir_module(self, ir_module: Any) -> None:
        """The wrapper only unpacks Python's arguments, and optimised it would copy the kernel."""
        for function in ir_module.functions if ir_module.name == "wrapper" else ():
            if function.blocks:
                function.attributes.update(("optnone", "noinline"))
        super().add_ir_module(ir_module)


class _Compiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        code = _InlinedCode if self.state.flags.forceinline else _WholeCode
        self.state.library = code(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)


def kernel(function: Function, nogil: bool = True) -> Function:
    """Compile a function that Python calls. Give it the same array types every time."""
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}._Locator"  # type: ignore[attr-defined]
    compiled = numba.njit(nogil=nogil, pipeline_class=_Compiler, **_OPTIONS)(function)
    compiled._cache = cache = _KernelCache(function)
    load_or_compile = compiled.compile

    def await_children(signature: Any) -> Any:
        """Outside numba's lock, so that other kernels can be loaded meanwhile."""
        while not (cache.has_code(signature) or children_have_ended.wait(0.05)):
            pass
        return load_or_compile(signature)

    compiled.compile = await_children
    return cast(Function, compiled)


def brief_kernel(function: Function) -> Function:
    """A kernel that keeps the interpreter's lock, as getting it back would take longer."""
    return kernel(function, nogil=False)


def step(function: Function, inlined: bool = True, **more: Any) -> Function:
    """Compile a function that only kernels call. Inlined, its arguments cost nothing."""
    options = {"forceinline": inlined, "no_cpython_wrapper": True, **_OPTIONS, **more}
    compiled = numba.njit(pipeline_class=_Compiler, **options)(function)
    template = compiled.get_call_template
    # numba would compile it again for each constant that it is passed, which LLVM folds anyway.
    compiled.get_call_template = lambda given, named: template([*map(unliteral, given)], named)
    return cast(Function, compiled)


def summing_step(function: Function) -> Function:
    """A step whose sums may be taken several terms at a time, in an order fixed by the compiler."""
    return step(function, fastmath={"reassoc"})


def long_step(function: Function) -> Function:
    """A step that is left as a call, since copies of it would only slow the compiler."""
    return step(function, inlined=False)
