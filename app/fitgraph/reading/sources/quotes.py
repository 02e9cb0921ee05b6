"""Check the quotes in a block of text, with one bit for each byte and 64 bytes at a time."""

import numpy as np
from numpy.typing import NDArray

from fitgraph.numerics.arrays import Indices

Bits = NDArray[np.uint64]


def breaks_in_tidy_quotes(
    octets: NDArray[np.uint8], separators: bytes, line_ends: bytes = b"\r\n"
) -> Indices | None:
    """Where line breaks lie inside quotes, or None unless every quote is at the edge of a cell.

    Such quotes simply open and close by turns.
    """
    quotes, breaks, gaps = _bits_of(octets, b'"', line_ends, separators)
    inside = _after_an_odd_number(quotes)
    if inside[-1] >> np.uint64(63):
        return None
    # Quotes and what they enclose may touch nothing but a separator or a line break.
    quoted = inside | quotes
    other = ~(quoted | breaks | gaps)
    other[-1] &= np.uint64(2 ** (len(octets) % 64) - 1)
    if (_moved_on(quoted) & other).any() or (_moved_on(other) & quoted).any():
        return None
    if not (inner := breaks & inside).any():
        return np.empty(0, np.intp)
    return np.flatnonzero(np.unpackbits(inner.view(np.uint8), bitorder="little"))


def _bits_of(octets: NDArray[np.uint8], *sets: bytes) -> Bits:
    """For each set of characters, the bits of the bytes that are in it."""
    bits = np.zeros((len(sets), len(octets) // 64 * 8 + 8), np.uint8)
    for row, characters in zip(bits, sets, strict=True):
        for character in characters:
            packed = np.packbits(octets == character, bitorder="little")
            row[: len(packed)] |= packed
    return bits.view("<u8")


def _after_an_odd_number(bits: Bits) -> Bits:
    """The running exclusive or: first within each word, then carried from word to word."""
    odd = bits.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << np.uint64(shift)
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> np.uint64(63))
    return odd


def _moved_on(bits: Bits) -> Bits:
    """Each byte gets the bit of the byte before it."""
    moved = bits << np.uint64(1)
    moved[1:] |= bits[:-1] >> np.uint64(63)
    return moved
