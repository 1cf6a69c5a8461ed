"""The three operations that Numba's own vectoriser cannot write, as LLVM intrinsics for the CPU at hand.

Activations stay within 0 to 127. Then unsigned and signed instructions agree, no 16-bit sum saturates, and every
CPU computes the same integers.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

FEATURES = set(cpu_target.target_context.codegen().magic_tuple()[2].split(","))
INSTRUCTIONS = next((name for name in ("avx512vnni", "avx2", "dotprod") if f"+{name}" in FEATURES), "generic")
LANES = {"avx512vnni": 16, "avx2": 8}.get(INSTRUCTIONS, 4)

# The accumulators of a tile fill the registers: 24 of 32, or 12 of the 16 that AVX2 has.
TILE_ROWS = 6
TILE_COLUMNS = LANES * (2 if INSTRUCTIONS == "avx2" else 4)

BYTE, SHORT, INT = ir.IntType(8), ir.IntType(16), ir.IntType(32)
SUMS = ir.VectorType(INT, LANES)
BYTES = ir.VectorType(BYTE, 4 * LANES)


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """An array that starts on a cache line; a vector load across two lines costs double."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    spare = np.zeros(size + 64, np.uint8)
    return spare[-spare.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Starts to fetch element `index` of a contiguous array, counted as if it were flat."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), BYTE.as_pointer())
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INT(0), INT(3), INT(1))

    return types.void(array, types.intp), generate


@intrinsic
def multiply_tile(typing_context: Any, inputs: Any, panels: Any, panel: Any, out: Any, column: Any) -> Any:
    """Writes the tile of `out` at `column`: the first TILE_ROWS rows of `inputs` times one panel of weights.

    inputs: uint8 [rows, depth]. panels: int8 [panels, depth / 4, TILE_COLUMNS, 4]. out: int32 [rows, columns].
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _, _, panel_index, _, first_column = arguments
        activations, weights, result = (_Array(context, builder, signature, arguments, i) for i in (0, 1, 3))
        rows = range(TILE_ROWS)
        columns = range(0, TILE_COLUMNS, LANES)
        sums = [[cgutils.alloca_once_value(builder, SUMS(None)) for _ in columns] for _ in rows]
        with _rolled_loop(builder, weights.shape[1]) as loop:
            vectors = [weights.load(BYTES, panel_index, loop.index, offset, 0) for offset in columns]
            for row_index, row_sums in zip(rows, sums, strict=True):
                quad = activations.load(INT, row_index, builder.mul(loop.index, loop.index.type(4)))
                spread = _pick(builder, builder.insert_element(SUMS(None), quad, INT(0)), [0] * LANES)
                for vector, total in zip(vectors, row_sums, strict=True):
                    builder.store(_dot(builder, builder.load(total), builder.bitcast(spread, BYTES), vector), total)
        for row_index, row_sums in zip(rows, sums, strict=True):
            for offset, total in zip(columns, row_sums, strict=True):
                result.store(builder.load(total), row_index, builder.add(first_column, first_column.type(offset)))

    return types.void(inputs, panels, types.intp, out, types.intp), generate


@intrinsic
def sum_rows(typing_context: Any, table: Any, strip: Any, chosen: Any, state: Any, out: Any) -> Any:
    """Writes `out[0, :64]`: the sum of the rows `chosen[state]` of `table[strip]`, held in registers.

    table: int8 [strips, rows, 64]. chosen: int32 [states, n]. out: int32. The sums must fit 16 bits.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        weights, indices, result = (_Array(context, builder, signature, arguments, i) for i in (0, 2, 4))
        shorts = ir.VectorType(SHORT, 64)
        total = cgutils.alloca_once_value(builder, shorts(None))
        with cgutils.for_range(builder, indices.shape[1]) as loop:
            index = builder.zext(indices.load(INT, arguments[3], loop.index), loop.index.type)
            vector = builder.sext(weights.load(ir.VectorType(BYTE, 64), arguments[1], index, 0), shorts)
            builder.store(builder.add(builder.load(total), vector), total)
        result.store(builder.sext(builder.load(total), ir.VectorType(INT, 64)), 0, 0)

    return types.void(table, types.intp, chosen, types.intp, out), generate


def _dot(builder: Any, sums: Any, activations: Any, weights: Any) -> Any:
    """Adds to each lane of `sums` the dot product of its four activations and four weights."""
    if INSTRUCTIONS == "avx512vnni":
        words = (builder.bitcast(vector, SUMS) for vector in (activations, weights))
        return _call(builder, "llvm.x86.avx512.vpdpbusd.512", SUMS, sums, *words)
    if INSTRUCTIONS == "dotprod":
        return _call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", SUMS, sums, activations, weights)
    if INSTRUCTIONS == "avx2":
        shorts = ir.VectorType(SHORT, 2 * LANES)
        pairs = _call(builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, activations, weights)
        return builder.add(sums, _call(builder, "llvm.x86.avx2.pmadd.wd", SUMS, pairs, shorts([1] * 2 * LANES)))
    wide = ir.VectorType(INT, 4 * LANES)
    products = builder.mul(builder.sext(activations, wide), builder.sext(weights, wide))
    for offset in range(4):
        sums = builder.add(sums, _pick(builder, products, list(range(offset, 4 * LANES, 4))))
    return sums


@contextmanager
def _rolled_loop(builder: Any, count: Any) -> Iterator[Any]:
    """A loop that LLVM may not unroll, which would spill the accumulators."""
    with cgutils.for_range(builder, count) as loop:
        yield loop
        last_block = builder.block
    rule = builder.module.add_metadata(["llvm.loop.unroll.disable"])
    loop_id = builder.module.add_metadata([last_block.name, rule])
    loop_id.operands = (loop_id, rule)
    last_block.terminator.set_metadata("llvm.loop", loop_id)


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(INT, len(lanes))(lanes))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


class _Array:
    """An array argument of an intrinsic, read and written a vector at a time."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any, position: int) -> None:
        self.context, self.builder, self.type = context, builder, signature.args[position]
        self.array = context.make_array(self.type)(context, builder, arguments[position])
        self.shape = cgutils.unpack_tuple(builder, self.array.shape)

    def load(self, kind: Any, *indices: Any) -> Any:
        return self.builder.load(self._address(kind, indices), align=1)

    def store(self, value: Any, *indices: Any) -> None:
        self.builder.store(value, self._address(value.type, indices), align=1)

    def _address(self, kind: Any, indices: tuple[Any, ...]) -> Any:
        values = [cgutils.intp_t(index) if isinstance(index, int) else index for index in indices]
        pointer = cgutils.get_item_pointer(self.context, self.builder, self.type, self.array, values)
        return self.builder.bitcast(pointer, kind.as_pointer())
