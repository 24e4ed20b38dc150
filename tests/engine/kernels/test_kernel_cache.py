import importlib
import os
import pkgutil
import subprocess
import sys

import numpy as np
import pytest
from numba.extending import is_jitted

import engine.kernels
from engine.kernels import compiler
from engine.kernels.sampling import branch_keys
from engine.runtime.first_start import ensure_compiled

fresh_folder = compiler.cache_folder.__wrapped__


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv(compiler.SCRATCH_VARIABLE, "")
    monkeypatch.setattr(
        compiler.platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "home"
    )
    return tmp_path / "home"


def test_another_numba_gets_a_folder_of_its_own(home, monkeypatch):
    first = fresh_folder()
    assert first.is_relative_to(home)
    assert fresh_folder() == first
    monkeypatch.setattr(compiler.numba, "__version__", "0.0")
    assert fresh_folder() != first


def test_with_no_writable_cache_children_share_a_temporary_one(home, pytestconfig):
    home.write_text("A file, so that no folder can be made here.")
    folder = fresh_folder()
    assert os.access(folder, os.W_OK)
    code = "from engine.kernels.compiler import cache_folder; (cache_folder() / 'mark').touch()"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=pytestconfig.rootpath)
    assert (folder / "mark").exists()


def test_another_processor_gets_a_folder_of_its_own(tmp_path, pytestconfig):
    def folder(**variables):
        code = "from engine.kernels.compiler import cache_folder; print(cache_folder())"
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)} | variables
        command = [sys.executable, "-c", code]
        return subprocess.check_output(command, cwd=pytestconfig.rootpath, env=environment)

    assert folder() != folder(NUMBA_CPU_NAME="generic")


def test_a_kernel_that_is_cached_for_some_types_still_waits_for_others(monkeypatch):
    monkeypatch.undo()
    ensure_compiled()
    branch_keys(np.zeros(1, np.uint64), 0, np.zeros((1, 1), np.uint64))
    keys, first, out = branch_keys.signatures[0]
    assert branch_keys._cache.has_code((keys, first, out))
    assert not branch_keys._cache.has_code((keys, compiler.numba.int8, out))


def test_no_compiled_function_calls_a_kernel_whose_cached_code_it_could_not_link():
    modules = [
        importlib.import_module(f"engine.kernels.{it.name}")
        for it in pkgutil.iter_modules(engine.kernels.__path__)
    ]
    compiled = {it for module in modules for it in vars(module).values() if is_jitted(it)}
    kernels = {it for it in compiled if hasattr(it._cache, "has_code")}
    assert branch_keys in kernels
    for function in compiled:
        named = map(function.py_func.__globals__.get, function.py_func.__code__.co_names)
        assert not kernels.intersection(filter(is_jitted, named)), function
