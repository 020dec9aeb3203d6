"""Random numbers and hashes for kernels (SplitMix64; Steele, Lea & Flood 2014).

A `stream` is a uint64 array of one element, so it is cheap to seed, pass and checkpoint.
"""

import numpy as np

from cladebench.compiled.jit import inline

_STEP = np.uint64(0x9E3779B97F4A7C15)


@inline
def scramble(value: np.uint64) -> np.uint64:
    """A one-to-one hash of a 64-bit word."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@inline
def index_hash(index: int) -> np.uint64:
    """The hash of a tip or node. A clade's hash is the sum of its tips'."""
    return scramble(np.uint64(index + 1) * _STEP)


@inline
def random_bits(stream: np.ndarray) -> np.uint64:
    stream[0] += _STEP
    return scramble(stream[0])


@inline
def uniform(stream: np.ndarray) -> float:
    """A draw from the open interval (0, 1)."""
    return (np.int64(random_bits(stream) >> np.uint64(12)) + 0.5) * 2.0**-52


@inline
def below(stream: np.ndarray, count: int) -> int:
    """A draw from 0 to count - 1."""
    return int(uniform(stream) * count)


@inline
def shuffle(stream: np.ndarray, values: np.ndarray, count: int) -> None:
    """Fill the start of `values` with 0 to count - 1 in random order."""
    for index in range(count):
        other = below(stream, index + 1)
        values[index] = values[other]
        values[other] = index
