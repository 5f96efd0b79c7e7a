/* The one cell that holds any number. */
#pragma once

#include <stdint.h>

typedef enum { KIND_BOOL, KIND_INT, KIND_REAL } Kind;

/* A bool is 0 or 1 in `i`. */
typedef union {
  int64_t i;
  double r;
} Word;

static inline double word_to_real(Word word, Kind kind) {
  return kind == KIND_REAL ? word.r : (double)word.i;
}

static inline uint64_t common_divisor(uint64_t x, uint64_t y) {
  return y ? common_divisor(y, x % y) : x;
}
