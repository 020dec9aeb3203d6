"""What kernels are built from: vectors against NumPy, references, and the cache's name."""

import ast
import operator
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest
from helpers import ROOT

from cladebench.compiled import jit, lanes, sources
from cladebench.compiled.lanes import load, spread, store
from cladebench.compiled.references import by_reference

compiled = numba.njit(error_model="numpy")
PACKAGE = ROOT / "src" / "cladebench"
FLOATS, INTEGERS = (np.float32, np.float64), (np.int32, np.int64, np.uint64)
START = 3  # of the vector in an array, which need not be aligned


def lane_count(dtype):
    return 16 if np.dtype(dtype).itemsize == 4 else 4


def drawn(dtype, seed):
    """Twenty-four values of both signs, or with all of their bits random."""
    rng = np.random.default_rng(seed)
    if dtype in FLOATS:
        return rng.normal(0, 100, 24).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, 24, dtype)


def vector(array):
    return array[START : START + lane_count(array.dtype)]


def on_lanes(function, a, b):
    """A function of two vectors, of a vector and a scalar, and of a scalar and a vector."""

    @compiled
    def apply(a, b, out):
        store(out[0], START, function(load(a, START), load(b, START)))
        store(out[1], START, function(load(a, START), b[0]))
        store(out[2], START, function(a[0], load(b, START)))

    out = np.zeros((3, len(a)), a.dtype)
    apply(a, b, out)
    end = START + lane_count(a.dtype)
    assert not out[:, :START].any() and not out[:, end:].any()
    return out[:, START:end]


def on_arrays(function, a, b):
    pairs = (vector(a), vector(b)), (vector(a), b[0]), (a[0], vector(b))
    return np.array([function(*pair) for pair in pairs])


@pytest.mark.parametrize(
    ("ours", "numpys", "dtypes"),
    [
        (operator.add, np.add, (np.float32, np.int64)),
        (operator.iadd, np.add, (np.float64, np.uint64)),
        (operator.sub, np.subtract, (np.float64, np.int32)),
        (operator.mul, np.multiply, (np.float32, np.int32)),
        (operator.truediv, np.divide, FLOATS),
        (operator.and_, np.bitwise_and, (np.int32, np.uint64)),
        (operator.ior, np.bitwise_or, (np.int32, np.uint64)),
        (operator.xor, np.bitwise_xor, (np.int32, np.uint64)),
        (lanes.larger, np.maximum, (np.float32, *INTEGERS)),
        (lanes.smaller, np.minimum, (np.float64, *INTEGERS)),
    ],
)
def test_operators_work_lane_by_lane(ours, numpys, dtypes):
    for dtype in dtypes:
        a, b = drawn(dtype, 1), drawn(dtype, 2)
        assert np.array_equal(on_lanes(ours, a, b), on_arrays(numpys, a, b))


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("shift", [operator.lshift, operator.rshift])
def test_shifts_keep_a_sign_only_where_there_is_one(shift, dtype):
    a, places = drawn(dtype, 1), np.arange(1, 25).astype(dtype)
    assert np.array_equal(on_lanes(shift, a, places), on_arrays(shift, a, places))


@pytest.mark.parametrize("dtype", [*FLOATS, np.int64, np.uint64])
def test_totals_single_lanes_and_spread_values(dtype):
    @compiled
    def apply(a, out, index):
        store(out, START, spread(a[0]))
        lanes.put_item(out, 1, a[2])
        lanes_of_a = load(a, START)
        return lanes.total(lanes_of_a), lanes.lane(lanes_of_a, index), lanes.item(a, index)

    a, out = drawn(dtype, 3), np.zeros(24, dtype)
    a = a if dtype in FLOATS else a >> dtype(8)  # so that the sum fits
    for index in range(lane_count(dtype)):
        total, lane, item = apply(a, out, index)
        assert (lane, item) == (vector(a)[index], a[index])
    assert total == pytest.approx(sum(vector(a).tolist()), rel=1e-14)
    assert (vector(out) == a[0]).all() and out[:START].tolist() == [0, a[2], 0]


def test_counting_and_finding_bits():
    @compiled
    def apply(words, counts):
        store(counts, 0, lanes.popcount(load(words, 0)))
        first = words[0]
        return lanes.any_set(load(words, 0)), lanes.popcount(first), lanes.lowest_bit(first)

    counts = np.zeros(4, np.uint64)
    for place in range(64):
        words = (drawn(np.uint64, place)[:4] | np.uint64(1)) << np.uint64(place)
        assert apply(words, counts) == (True, int(words[0]).bit_count(), place)
        assert np.array_equal(counts, np.bitwise_count(words))
        lone = np.where(np.arange(4) == place % 4, np.uint64(1 << place), np.uint64(0))
        assert apply(lone, counts)[0]
    assert apply(np.zeros(4, np.uint64), counts)[:2] == (False, 0)


@pytest.mark.parametrize(("floats", "integers"), [(np.float32, np.int32), (np.float64, np.int64)])
def test_conversions(floats, integers):
    @compiled
    def apply(a, whole, bits, back, converted):
        store(bits, START, lanes.reinterpret(load(a, START)))
        store(back, START, lanes.reinterpret(load(bits, START)))
        store(converted, START, lanes.to_float(load(whole, START)))

    a, whole = drawn(floats, 4), drawn(integers, 5)
    bits, (back, converted) = np.zeros(24, integers), np.zeros((2, 24), floats)
    apply(a, whole, bits, back, converted)
    assert np.array_equal(vector(bits), vector(a).view(integers))
    assert np.array_equal(vector(back), vector(a))
    assert np.array_equal(vector(converted), vector(whole).astype(floats))


def test_a_short_store_rounds_four_values_and_touches_no_more():
    @compiled
    def apply(a, out):
        lanes.store_short(out, lanes.opaque(len(out) - 7), load(a, START))

    a, out = drawn(np.float64, 6), np.zeros(8, np.float32)
    apply(a, out)
    assert out.tolist() == [0, *vector(a).astype(np.float32), 0, 0, 0]


@pytest.mark.parametrize("shape", [(1,), (3, 5), (7, 2, 4)])
def test_aligned_zeros(shape):
    array = lanes.aligned_zeros(shape, np.float32)
    assert (array.shape, array.ctypes.data % 64, array.any()) == (shape, 0, False)


class Bundle(NamedTuple):
    values: np.ndarray
    scale: float
    table: np.ndarray
    negate: bool


def test_a_reference_has_the_fields_of_its_tuple_and_shares_its_arrays():
    @jit.inner
    def fill(target, source):
        for index in range(len(source.values)):
            scaled = source.scale * source.values[index]
            target.table[1, index] = -scaled if source.negate else scaled

    @compiled
    def apply(target, source):
        fill(by_reference(target), by_reference(source))

    first = Bundle(np.arange(3), 2.0, np.zeros((2, 3)), False)
    second = Bundle(np.array([4, 6, 8]), 0.5, np.zeros((2, 3)), True)
    apply(first, second)
    assert first.table.tolist() == [[0, 0, 0], [-2, -3, -4]] and not second.table.any()


def imported(path):
    """The files of ours that a file imports at its top level, by Python's own parser."""
    for node in ast.parse(path.read_text("utf-8")).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            origin = [node.module] if isinstance(node, ast.ImportFrom) else []
            for name in origin + [".".join([*origin, each.name]) for each in node.names]:
                file = PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py")
                if file.is_file():
                    yield file.relative_to(PACKAGE)


@pytest.fixture
def copy(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(PACKAGE, tmp_path / "cladebench", ignore=ignored)


def test_an_edit_to_anything_that_kernels_import_renames_their_cache(copy, monkeypatch):
    monkeypatch.setattr(sources, "_SOURCE", copy.parent)
    monkeypatch.setattr(jit, "source_hash", sources.source_hash.__wrapped__)

    def renames(kernels, edited):
        module = ".".join(["cladebench", *kernels.with_suffix("").parts])
        before = jit.cache_folder(module)
        with (copy / edited).open("a") as file:
            file.write("A_CONSTANT = 1\n")
        return jit.cache_folder(module) != before

    checked = set()
    for path in PACKAGE.rglob("*_kernels.py"):
        files = [kernels := path.relative_to(PACKAGE)]
        for file in files:
            files += set(imported(PACKAGE / file)) - set(files)
            assert renames(kernels, file), f"{kernels} would miss an edit to {file}"
        assert not renames(kernels, "api.py")
        checked |= {file.as_posix() for file in files}
    assert {"engines/bayes/chain.py", "engines/bayes/gamma.py", "compiled/lanes.py"} <= checked


def test_a_cached_kernel_sees_an_edited_constant(copy):
    (copy / "relay.py").write_text("from cladebench.constants import ANSWER\n")
    (copy / "trial_kernels.py").write_text(
        "from cladebench.compiled.jit import kernel\n"
        "from cladebench.relay import ANSWER\n"
        "@kernel\n"
        "def answer(): return ANSWER\n"
    )
    code = "from cladebench.trial_kernels import answer as f; print(f(), len(f.stats.cache_hits))"
    variables = os.environ | {"NUMBA_CACHE_DIR": str(copy.parent / "cache")}

    def answer_and_hits(constant):
        (copy / "constants.py").write_text(f"ANSWER = {constant}\n")
        words = [sys.executable, "-B", "-c", code]
        return subprocess.check_output(words, cwd=copy.parent, env=variables, text=True).split()

    assert [answer_and_hits(value) for value in (1, 2, 1)] == [["1", "0"], ["2", "0"], ["1", "1"]]
