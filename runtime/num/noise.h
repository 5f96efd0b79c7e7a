/* Addressed noise in vectors: the same numbers as stream.h, which has them from Random123. */
#pragma once

#include "runtime/num/maths.h"

typedef struct {
  Bits key[2], counter[2];
} Address;

INLINE Bits rotate_left(Bits x, unsigned by) {
#if WIDTH == 4
  /* AVX2 cannot rotate, but it can move whole bytes. */
  typedef char Bytes __attribute__((vector_size(32)));
  if (by % 8 == 0) {
    const uint64_t order = 0x0706050403020100, moved = order << by | order >> (64 - by),
                   next = moved + 0x0808080808080808;
    return (Bits)__builtin_ia32_pshufb256((Bytes)x, (Bytes)(Bits){moved, next, moved, next});
  }
#endif
  return x << by | x >> (64 - by);
}

enum { MOST_BLOCKS = 8 };
#define EACH_BLOCK(i) _Pragma("GCC unroll 8") for (int(i) = 0; (i) < count; (i)++)

/* Threefry-2x64-13 of `count` addresses, as uniforms in (0, 1). One is a long chain of dependent
 * instructions, so they go through each round side by side. */
INLINE void noise_of_each(const Address *addresses, int count, Reals *first, Reals *second) {
  static const unsigned rotations[8] = {16, 42, 12, 31, 16, 32, 24, 21};
  Bits keys[MOST_BLOCKS][3], x[MOST_BLOCKS], y[MOST_BLOCKS];
  EACH_BLOCK(i) {
    keys[i][0] = addresses[i].key[0];
    keys[i][1] = addresses[i].key[1];
    keys[i][2] = keys[i][0] ^ keys[i][1] ^ 0x1bd11bdaa9fc1a22;
    x[i] = addresses[i].counter[0] + keys[i][0];
    y[i] = addresses[i].counter[1] + keys[i][1];
  }
#pragma GCC unroll 13
  for (unsigned round = 1; round <= 13; round++) {
    unsigned by = rotations[(round - 1) % 8], injection = round / 4;
    EACH_BLOCK(i) {
      x[i] += y[i];
      y[i] = rotate_left(y[i], by) ^ x[i];
      if (round % 4) continue;
      x[i] += keys[i][injection % 3];
      y[i] += keys[i][(injection + 1) % 3] + injection;
    }
  }
  EACH_BLOCK(i) {
    first[i] = (Reals)(x[i] >> 12 | (Bits)reals(1)) - (1 - 0x1p-53);
    second[i] = (Reals)(y[i] >> 12 | (Bits)reals(1)) - (1 - 0x1p-53);
  }
}

/* Marsaglia and Tsang's Gamma sampler proposes d (1 + t)^3, where d is the shape less 1/3 and t is
 * a Normal draw over sqrt(9 d). */
INLINE Reals gamma_candidate(Reals d, Reals t) { return d * ((1 + t) * (1 + t) * (1 + t)); }

/* It accepts with chance exp(3 d R), where R = log(1 + t) - t + t^2/2 - t^3/3 is at least
 * -t^4 / (4 min(1, 1 + t)). That bound settles nearly every case; these lanes are the rest. */
INLINE Ints gamma_is_in_doubt(Reals d, Reals t, Reals u) {
  return (1 - u) * less_or_second(1 + t, reals(1)) <= 0.75 * d * (t * t) * (t * t);
}

INLINE Ints gamma_is_rejected(Reals d, Reals t, Reals u) {
  Reals cubic = t * fused(t, fused(t, reals(-1.0 / 3), reals(0.5)), reals(-1));
  Reals sum = greater_or_second(1 + t, reals(0x1p-1000)), k, f = split_exponent(sum, &k);
  Reals remainder = log_of_parts(choose(k == 0, t, f), k, reals(0)) + cubic;
  return gamma_is_in_doubt(d, t, u) & ((t <= -1) | (log_of_normal(u) >= 3 * d * remainder));
}
