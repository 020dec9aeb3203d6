"""The decorators that compile our kernels.

Kernels never allocate: they work on arrays that their caller made. That lets them run without
Numba's reference counting, which otherwise dominates small functions that take many arrays.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
import platformdirs
from llvmlite import binding

from cladebench.compiled.shortcuts import LinkedOnly, QuickCache
from cladebench.compiled.sources import source_hash

_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INNER = {"no_cpython_wrapper": True, "pipeline_class": LinkedOnly}

# Widens a stored index. In a kernel, `int` would leave an unsigned one unsigned.
signed = cast(Callable[[Any], int], np.int64)


def _widen(kind: Any) -> Any:
    kind = numba.types.unliteral(kind)
    narrow = isinstance(kind, numba.types.Integer) and kind.bitwidth < 64
    return numba.types.int64 if narrow else kind


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    """Make a dispatcher that compiles once, however its callers spell their integers."""
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: template(tuple(map(_widen, args)), kws)
    return dispatcher


def cache_folder(module: str) -> Path:
    """Where a module's compiled kernels are kept.

    Numba notices edits only to a kernel's own file, so the folder's name covers every file of ours
    that the module imports, and the processor, which differs between a cluster's nodes.
    """
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("cladebench")
    name = module.rpartition(".")[2]
    return Path(base) / f"{name}-{source_hash(module)}-{binding.get_host_cpu_name()}"


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    before = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder(function.__module__))
    try:
        dispatcher = _compile(function, nogil=True)
        dispatcher._cache = QuickCache(function)
        return cast(Function, dispatcher)
    finally:
        numba.config.CACHE_DIR = before


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call."""
    # Left unset, `forceinline` would be taken from whichever caller is compiled first.
    return cast(Function, _compile(function, **_INNER, forceinline=False))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, and copy it into each caller."""
    return cast(Function, _compile(function, **_INNER, forceinline=True))
