"""Labelled samples, packed 64 to a word. A set bit stands for −1, so a product is an exclusive or."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit


class Samples(NamedTuple):
    inputs: np.ndarray
    """uint64 [n, words]. The bits past the last sample are clear."""
    labels: np.ndarray
    """uint64 [words]."""
    size: int

    @classmethod
    def of(cls, inputs: np.ndarray, labels: np.ndarray) -> "Samples":
        """From bits [samples, n] and [samples]."""
        return cls(pack(inputs.T), pack(labels), len(labels))

    @property
    def n(self) -> int:
        return len(self.inputs)

    def every_sample(self) -> np.ndarray:
        return pack(np.ones(self.size, bool))

    def negated(self) -> "Samples":
        return self._replace(labels=self.labels ^ self.every_sample())

    def parity(self, subset: Sequence[int] | np.ndarray) -> np.ndarray:
        return np.bitwise_xor.reduce(self.inputs[list(subset)], axis=0)

    def errors(self, predictions: np.ndarray) -> int:
        return int(ones(predictions ^ self.labels))

    def unpack(self, words: np.ndarray) -> np.ndarray:
        return np.unpackbits(words.view(np.uint8), axis=-1, count=self.size, bitorder="little")


def pack(bits: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    padded = np.zeros((*bits.shape[:-1], -(-bits.shape[-1] // 64) * 64), bool)
    padded[..., : bits.shape[-1]] = bits
    return np.packbits(padded, axis=-1, bitorder="little").view(np.uint64)


def ones(words: np.ndarray) -> np.ndarray:
    return np.bitwise_count(words).sum(axis=-1, dtype=np.int64)


@njit(cache=True, inline="always")
def bit(words: np.ndarray, index: int) -> int:
    return int(np.int64(words[index >> 6]) >> (index & 63) & 1)


@njit(cache=True)
def popcount(word: np.uint64) -> int:
    """LLVM knows this idiom, and emits one instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]


@njit(cache=True)
def count_errors(samples: Samples, subset: np.ndarray) -> int:
    errors = 0
    for word in range(len(samples.labels)):
        wrong = samples.labels[word]
        for column in subset:
            wrong ^= samples.inputs[column, word]
        errors += popcount(wrong)
    return errors


@njit(cache=True)
def draw(items: np.ndarray, count: int, rng: np.random.Generator) -> None:
    """Moves a uniform choice of `count` items to the front."""
    for place in range(count):
        other = place + int(rng.random() * (len(items) - place))
        items[place], items[other] = items[other], items[place]
