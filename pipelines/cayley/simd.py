"""The operations that Numba's own vectoriser cannot write, as LLVM intrinsics for the CPU at hand.

Activations stay within 0 to 127. Then unsigned and signed instructions agree, no 16-bit sum saturates, and every
CPU computes the same integers.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numpy.typing import DTypeLike

FEATURES = set(cpu_target.target_context.codegen().magic_tuple()[2].split(","))
INSTRUCTIONS = next((name for name in ("avx512vnni", "avx2", "dotprod") if f"+{name}" in FEATURES), "generic")
LANES = {"avx512vnni": 16, "avx2": 8}.get(INSTRUCTIONS, 4)

# The accumulators of a tile fill the registers: 24 of 32, or 12 of the 16 that AVX2 has.
TILE_ROWS, TILE_COLUMNS = (6, 2 * LANES) if INSTRUCTIONS == "avx2" else (8, 3 * LANES)
PARTS = 8
"""The hidden units lie in this many equal parts. A block of a model is one or more parts."""
STRIP = 32
"""The units of a part that are summed at once."""
TOP = 127

BYTE, SHORT, INT = ir.IntType(8), ir.IntType(16), ir.IntType(32)
SUMS = ir.VectorType(INT, LANES)
FLOATS = ir.VectorType(ir.FloatType(), LANES)
BYTES = ir.VectorType(BYTE, 4 * LANES)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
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
def multiply_tile(typing_context: Any, inputs: Any, unit: Any, panel: Any, out: Any, column: Any) -> Any:
    """Writes the tile of `out` at `column`: TILE_ROWS rows of `inputs`, from `unit` on, times a panel of weights.

    inputs: uint8 [rows, units]. panel: int8 [depth / 4, TILE_COLUMNS, 4]. out: int32 [rows, columns].
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        activations, first_unit, weights, result, first_column = _unpack(context, builder, signature, arguments)
        rows, columns = range(TILE_ROWS), range(0, TILE_COLUMNS, LANES)
        sums = [[cgutils.alloca_once_value(builder, SUMS(None)) for _ in columns] for _ in rows]
        with _rolled_loop(builder, weights.shape[0]) as loop:
            vectors = [weights.load(BYTES, loop.index, offset, 0) for offset in columns]
            for row, row_sums in zip(rows, sums, strict=True):
                spread = _spread(builder, activations.load(INT, row, _place(builder, loop.index, 4, first_unit)))
                for vector, total in zip(vectors, row_sums, strict=True):
                    builder.store(_dot(builder, builder.load(total), builder.bitcast(spread, BYTES), vector), total)
        for row, row_sums in zip(rows, sums, strict=True):
            for offset, total in zip(columns, row_sums, strict=True):
                result.store(builder.load(total), row, _place(builder, first_column, 1, offset))

    return types.void(inputs, types.intp, panel, out, types.intp), generate


@intrinsic
def sum_rows(typing_context: Any, table: Any, strip: Any, chosen: Any, out: Any) -> Any:
    """Writes one strip of each part of a sum of embedding rows. Part p of the row `r` is `table[:, r ^ p]`.

    table: int8 [strips, parts of rows, STRIP]. chosen: int32 [n]. out: int32 [units]. The sums must fit 16 bits.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        weights, strip_index, rows, result = _unpack(context, builder, signature, arguments)
        shorts = ir.VectorType(SHORT, STRIP)
        totals = [cgutils.alloca_once_value(builder, shorts(None)) for _ in range(PARTS)]
        with _rolled_loop(builder, rows.shape[0]) as loop:
            start = _place(builder, builder.zext(rows.load(INT, loop.index), loop.index.type), STRIP, 0)
            for part, total in enumerate(totals):
                offset = builder.xor(start, start.type(part * STRIP))
                vector = builder.sext(weights.load(ir.VectorType(BYTE, STRIP), strip_index, 0, offset), shorts)
                builder.store(builder.add(builder.load(total), vector), total)
        for part, total in enumerate(totals):
            unit = _place(builder, _place(builder, weights.shape[0], part, strip_index), STRIP, 0)
            result.store(builder.sext(builder.load(total), ir.VectorType(INT, STRIP)), unit)

    return types.void(table, types.intp, chosen, out), generate


@intrinsic
def activate(typing_context: Any, sums: Any, stage: Any, blocks: Any, residual: Any, hidden: Any, out: Any) -> Any:
    """Takes one state from a stage's integer sums to the next stage's bytes, where H mixes the blocks:

        hidden = hidden + relu(H(sums * gain) + bias) if residual else relu(sums * gain + bias)
        out = H(hidden) * scale + zero

    sums: int32 and out: uint8, both [units]. stage: float32 [vectors of a part, PARTS, 4, LANES], the gain, bias, scale
    and zero. hidden: float32 [units], in an order of its own.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        totals, factors, block_count, is_residual, floats, result = _unpack(context, builder, signature, arguments)
        parts = [cgutils.alloca_once(builder, FLOATS) for _ in range(PARTS)]
        with cgutils.for_range(builder, factors.shape[0]) as loop:

            def each_part(change: Callable[[Any, int], Any]) -> None:
                for p, part in enumerate(parts):
                    builder.store(change(builder.load(part), p), part)

            def unit(p: int) -> Any:
                return _place(builder, _place(builder, factors.shape[0], p, loop.index), LANES, 0)

            def kept(p: int) -> Any:
                return _place(builder, loop.index, PARTS * LANES, p * LANES)

            def factor(p: int, kind: int) -> Any:
                return factors.load(FLOATS, loop.index, 0, 0, (4 * p + kind) * LANES)

            each_part(lambda _, p: builder.fmul(builder.sitofp(totals.load(SUMS, unit(p)), FLOATS), factor(p, 0)))
            with builder.if_then(is_residual):
                _mix_blocks(builder, parts, block_count)
            each_part(lambda value, p: _bound(builder, builder.fadd(value, factor(p, 1)), ">", 0))
            with builder.if_then(is_residual):
                each_part(lambda value, p: builder.fadd(value, floats.load(FLOATS, kept(p))))
            for p, part in enumerate(parts):
                floats.store(builder.load(part), kept(p))
            _mix_blocks(builder, parts, block_count)
            each_part(lambda value, p: builder.fadd(builder.fmul(value, factor(p, 2)), factor(p, 3)))
            for p, part in enumerate(parts):
                whole = builder.fptosi(_bound(builder, _bound(builder, builder.load(part), ">", 0), "<", TOP), SUMS)
                result.store(builder.trunc(whole, ir.VectorType(BYTE, LANES)), unit(p))

    return types.void(sums, stage, types.intp, types.boolean, hidden, out), generate


def _mix_blocks(builder: Any, parts: list[Any], blocks: Any) -> None:
    """The fast Walsh-Hadamard transform, in place: each doubling of the blocks is one round of sums and differences."""
    for stride in (PARTS >> halvings for halvings in range(1, PARTS.bit_length())):
        with builder.if_then(builder.icmp_signed(">=", blocks, blocks.type(PARTS // stride))):
            for low in (part for part in range(PARTS) if not part & stride):
                a, b = builder.load(parts[low]), builder.load(parts[low + stride])
                builder.store(builder.fadd(a, b), parts[low])
                builder.store(builder.fsub(a, b), parts[low + stride])


def _bound(builder: Any, vector: Any, comparison: str, limit: float) -> Any:
    limits = FLOATS([float(limit)] * LANES)
    return builder.select(builder.fcmp_ordered(comparison, vector, limits), vector, limits)


def _place(builder: Any, index: Any, stride: Any, offset: Any) -> Any:
    stride, offset = (index.type(term) if isinstance(term, int) else term for term in (stride, offset))
    return builder.add(builder.mul(index, stride), offset)


def _spread(builder: Any, word: Any) -> Any:
    return _pick(builder, builder.insert_element(SUMS(None), word, INT(0)), [0] * LANES)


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


def _unpack(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    typed = zip(signature.args, arguments, strict=True)
    return [_Array(context, builder, kind, value) if isinstance(kind, types.Array) else value for kind, value in typed]


class _Array:
    """An array argument of an intrinsic, read and written a vector at a time."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self.context, self.builder, self.type = context, builder, kind
        self.array = context.make_array(kind)(context, builder, value)
        self.shape = cgutils.unpack_tuple(builder, self.array.shape)

    def load(self, kind: Any, *indices: Any) -> Any:
        return self.builder.load(self._address(kind, indices), align=1)

    def store(self, value: Any, *indices: Any) -> None:
        self.builder.store(value, self._address(value.type, indices), align=1)

    def _address(self, kind: Any, indices: tuple[Any, ...]) -> Any:
        values = [cgutils.intp_t(index) if isinstance(index, int) else index for index in indices]
        pointer = cgutils.get_item_pointer(self.context, self.builder, self.type, self.array, values)
        return self.builder.bitcast(pointer, kind.as_pointer())
