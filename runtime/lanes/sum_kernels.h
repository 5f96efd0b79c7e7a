/* The part of kernels.c that reduces and multiplies arrays. Terms are always taken in order, so
 * that a constant folded in one lane has the bits that it would have had in many. */
#pragma once

INLINE Ints load(const Word *at, bool wide) { return wide ? *(const Ints *)at : ints(at->i); }

#define DEFINE_REDUCER(name)                                                                       \
  static void reduce_##name(const Reduction *reduction) {                                          \
    const Reduction r = *reduction;                                                                \
    for (size_t column = 0; column < r.columns * WIDTH; column += WIDTH) {                         \
      Ints total = load(r.in + column, r.wide);                                                    \
      for (size_t e = 1; e < r.count; e++) {                                                       \
        if (r.out_step) *(Ints *)(r.out + (e - 1) * r.out_step + column) = total;                  \
        total = meaning_##name(total, load(r.in + e * r.in_step + column, r.wide), total);         \
      }                                                                                            \
      *(Ints *)(r.out + (r.count - 1) * r.out_step + column) = total;                              \
    }                                                                                              \
  }
DEFINE_REDUCER(ADD_INT)
DEFINE_REDUCER(ADD_REAL)
DEFINE_REDUCER(MUL_INT)
DEFINE_REDUCER(MUL_REAL)
DEFINE_REDUCER(MIN_INT)
DEFINE_REDUCER(MIN_REAL)
DEFINE_REDUCER(MAX_INT)
DEFINE_REDUCER(MAX_REAL)

static void rank(const Reduction *reduction, int64_t first, const Word *u) {
  const Reduction r = *reduction;
  for (size_t column = 0; column < r.columns * WIDTH; column += WIDTH) {
    const Word *in = r.in + (r.wide ? column : 0);
    Reals value = *(const Reals *)(u + column);
    Ints count = ints(first + (int64_t)r.count);
    for (size_t e = 0; e < r.count; e++) count += value < (Reals)load(in + e * r.in_step, r.wide);
    *(Ints *)(r.out + column) = count;
  }
}

enum { TILE = WIDTH == 8 ? 8 : 4 };

/* `rows` rows from `first`, for `sides` vectors of b, all held in registers. */
INLINE void multiply_tile(const Multiplication *m, size_t first, size_t rows, size_t sides,
                          bool wide_a, bool wide_b) {
  Reals sums[TILE][2];
  const Word *a = m->a + first * m->a_row_step, *b = m->b;
#pragma GCC unroll 8
  for (size_t i = 0; i < rows; i++) sums[i][0] = sums[i][1] = reals(0);
  for (size_t k = 0; k < m->inner; k++, a += m->a_inner_step, b += m->b_step) {
#pragma GCC unroll 8
    for (size_t i = 0; i < rows; i++) {
      Reals entry = (Reals)load(a + i * m->a_row_step, wide_a);
#pragma GCC unroll 2
      for (size_t side = 0; side < sides; side++)
        sums[i][side] = fused(entry, (Reals)load(b + side * m->pair_step, wide_b), sums[i][side]);
    }
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < rows; i++)
#pragma GCC unroll 2
    for (size_t side = 0; side < sides; side++) {
      Word *out = m->out + (first + i) * m->out_step + side * m->pair_step;
      if (wide_a || wide_b)
        *(Reals *)out = sums[i][side];
      else
        out->r = sums[i][side][0];
    }
}

INLINE void multiply_rows(Multiplication m, size_t sides, bool wide_a, bool wide_b) {
  size_t first = 0;
  for (; first + TILE <= m.rows; first += TILE)
    multiply_tile(&m, first, TILE, sides, wide_a, wide_b);
  for (; first + 3 <= m.rows; first += 3) multiply_tile(&m, first, 3, sides, wide_a, wide_b);
  for (; first + 2 <= m.rows; first += 2) multiply_tile(&m, first, 2, sides, wide_a, wide_b);
  if (first < m.rows) multiply_tile(&m, first, 1, sides, wide_a, wide_b);
}

static void multiply(const Multiplication *m) {
  if (m->wide_a && m->wide_b)
    multiply_rows(*m, 1, true, true);
  else if (m->wide_a)
    multiply_rows(*m, 1, true, false);
  else if (!m->wide_b)
    multiply_rows(*m, 1, false, false);
  else if (m->pair_step)
    multiply_rows(*m, 2, false, true);
  else
    multiply_rows(*m, 1, false, true);
}
