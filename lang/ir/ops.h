/* The one table of operations. Every operation is total: only OP_CHECK and an endless OP_WHILE can
 * fail. Offsets count from 0; one that is out of range reads or writes some other element. */
#pragma once

/* Element by element. An argument has the result's count, or is one number.
 * X(name, arity, signature). The builder converts arguments to what the signature wants. */
#define ELEMENTWISE_OPS(X)                                                                         \
  X(ADD, 2, NUMBERS) /* ints wrap: see the FITS operations */                                      \
  X(SUB, 2, NUMBERS)                                                                               \
  X(MUL, 2, NUMBERS)                                                                               \
  X(NEG, 1, NUMBERS)                                                                               \
  X(ABS, 1, NUMBERS)                                                                               \
  X(MIN, 2, ALIKE) /* NaN if either is */                                                          \
  X(MAX, 2, ALIKE)                                                                                 \
  X(MOD, 2, NUMBERS)   /* with the divisor's sign; for ints, 0 if that is 0 */                     \
  X(QUOTIENT, 2, INTS) /* rounded down; 0 if the divisor is 0 */                                   \
  X(DIV, 2, REALS)                                                                                 \
  X(POW, 2, REALS)                                                                                 \
  X(FMA, 3, REALS) /* a b + c, rounded once */                                                     \
  X(SQRT, 1, REALS)                                                                                \
  X(EXP, 1, REALS)                                                                                 \
  X(LOG, 1, REALS)                                                                                 \
  X(LOG1P, 1, REALS)                                                                               \
  X(EXPM1, 1, REALS)                                                                               \
  X(SIN, 1, REALS)                                                                                 \
  X(COS, 1, REALS)                                                                                 \
  X(TAN, 1, REALS)                                                                                 \
  X(ATAN, 1, REALS)                                                                                \
  X(TANH, 1, REALS)                                                                                \
  X(LGAMMA, 1, REALS)                                                                              \
  X(ERFC, 1, REALS)                                                                                \
  X(LOGISTIC, 1, REALS)                                                                            \
  X(SOFTPLUS, 1, REALS)                                                                            \
  X(PROBIT, 1, REALS) /* the standard Normal quantile, of a number in [2^-53, 1 - 2^-53] */        \
  X(FLOOR, 1, REALS)                                                                               \
  X(CEIL, 1, REALS)                                                                                \
  X(ROUND, 1, REALS)  /* halves away from 0 */                                                     \
  X(TO_REAL, 1, CAST) /* made by ir_convert */                                                     \
  X(TO_INT, 1, CAST)  /* towards 0; 0 for NaN and what does not fit */                             \
  X(LT, 2, COMPARISON)                                                                             \
  X(LE, 2, COMPARISON)                                                                             \
  X(EQ, 2, COMPARISON)                                                                             \
  X(NE, 2, COMPARISON)                                                                             \
  X(ADD_FITS, 2, INT_TEST) /* whether the exact result fits in 64 bits */                          \
  X(SUB_FITS, 2, INT_TEST)                                                                         \
  X(MUL_FITS, 2, INT_TEST)                                                                         \
  X(AND, 2, BOOLS)                                                                                 \
  X(OR, 2, BOOLS)                                                                                  \
  X(NOT, 1, BOOLS)                                                                                 \
  X(BIT_AND, 2, INTS) /* this and the next six are made only for the engine */                     \
  X(SHIFT_DOWN, 2, INTS)                                                                           \
  X(CLAMP, 2, INTS)          /* (offset, last): the offset if it is in 0..last, else last */       \
  X(LOG_UNIT, 1, REALS)      /* LOG of noise */                                                    \
  X(DECAY, 1, REALS)         /* exp(-|x|) */                                                       \
  X(LOGISTIC_FROM, 2, REALS) /* (x, DECAY of x) */                                                 \
  X(SOFTPLUS_FROM, 2, REALS)                                                                       \
  X(SELECT, 3, CHOICE) /* condition, if true, if false */                                          \
  X(JOIN, 3, CHOICE)   /* a SELECT that teaching made: accepted, the shared Y, the value before */

#define OTHER_OPS(X)                                                                               \
  X(CONSTANT) /* `words`; in no region, so that any function may use it */                         \
  X(PARAM)    /* of a function or a loop body, number `index` */                                   \
  X(RESULT)   /* number `index` of args[0], which is an IF, FOR or WHILE */                        \
                                                                                                   \
  X(FILL)        /* (number) */                                                                    \
  X(CONCAT)      /* (parts...) */                                                                  \
  X(SLICE)       /* (array, offset): `count` elements */                                           \
  X(UPDATE)      /* (array, offset, part): the array with that part replaced */                    \
  X(GATHER)      /* (array, offsets) */                                                            \
  X(SCATTER_ADD) /* (array, offsets, amounts): each amount added at its offset, in order */        \
  X(SUM)         /* (array), from left to right */                                                 \
  X(PRODUCT)                                                                                       \
  X(MINIMUM)  /* of bools: all */                                                                  \
  X(MAXIMUM)  /* of bools: any */                                                                  \
  X(CUMULATE) /* (array): its running sums */                                                      \
  X(MATMUL)   /* (a, b), reals, by rows: see `product` */                                          \
  X(SEARCH)  /* (rising, first, last, u): the least k in first..last-1 with u < rising[k], or last \
              */                                                                                   \
  X(ROUTINE) /* (arguments..., counters...): a C function of runtime/routines, number `index` */   \
                                                                                                   \
  X(DRAW)  /* (parameters..., counters...) from `law`; expanded before the engine sees it */       \
  X(NOISE) /* (counters...): uniforms k 2^-52 + 2^-53, never 0 or 1 */                             \
  X(GAMMA) /* (shape, counters...): standard Gamma draws, for a shape of at least 1 */             \
                                                                                                   \
  X(BLOCK)  /* the engine's form of noise: (replicate, time, place), the first uniform there */    \
  X(SECOND) /* (block): the second */                                                              \
  X(PAIRS)  /* as BLOCK, but both uniforms of each place, one after the other */                   \
                                                                                                   \
  X(TIME)       /* the time of the state being stepped from */                                     \
  X(REPLICATE)  /* its number */                                                                   \
  X(CHAIN)      /* this chain's number, from 0 */                                                  \
  X(CHAINS)     /* a bound on the numbers of the running chains */                                 \
  X(PRESENT)    /* (chain): whether that chain is running and has come to this place too */        \
  X(FROM_CHAIN) /* (value, chain): that chain's value; arbitrary if it did not compute it */       \
  X(CHAIN_SUM)  /* (value): its sum over the chains present, in their order */                     \
                                                                                                   \
  X(CHECK) /* (condition, shown...): fails with `message` unless every element is true */          \
  X(IF)    /* (condition); both bodies yield the results */                                        \
  X(FOR)   /* (trips, starts...); the body takes (turn, carried...) and yields (carried...) */     \
  X(WHILE) /* (starts...); the body takes (turn, carried...) and yields (carried..., again) */

typedef enum {
#define X(name, arity, signature) OP_##name,
  ELEMENTWISE_OPS(X)
#undef X
#define X(name) OP_##name,
      OTHER_OPS(X)
#undef X
          OP_COUNT
} Op;

typedef enum {
  SIGNATURE_NUMBERS, /* ints or reals, giving the same */
  SIGNATURE_ALIKE,   /* any one kind, giving the same */
  SIGNATURE_INTS,
  SIGNATURE_REALS,
  SIGNATURE_BOOLS,
  SIGNATURE_COMPARISON,
  SIGNATURE_INT_TEST,
  SIGNATURE_CHOICE,
  SIGNATURE_CAST
} Signature;

static inline _Bool op_is_elementwise(Op op) { return op < OP_CONSTANT; }
const char *op_name(Op op);
/* For elementwise operations only. */
unsigned op_arity(Op op);
Signature op_signature(Op op);
