/* The functions that dominate a sampler's time, inline so that they pipeline. The others come from
 * SLEEF. Each polynomial is the Chebyshev fit of the function named above it. */
#pragma once

#include "runtime/num/vector.h"

#define LN2_HIGH 0x1.62e42fee00000p-1
#define LN2_LOW 0x1.a39ef35793c76p-33
#define TERMS(coefficients) (coefficients), (int)(sizeof(coefficients) / sizeof(double))

/* Horner's rule on the even and the odd terms side by side, which halves the latency. */
INLINE Reals polynomial(Reals x, const double *coefficients, int terms) {
  Reals square = x * x, parts[2];
  parts[(terms - 1) & 1] = reals(coefficients[terms - 1]);
  parts[terms & 1] = reals(coefficients[terms - 2]);
#pragma GCC unroll 32
  for (int i = terms - 3; i >= 0; i--)
    parts[i & 1] = fused(parts[i & 1], square, reals(coefficients[i]));
  return fused(parts[1], x, parts[0]);
}

/* x 2^k for whole k of size below 2044, rounded once. */
INLINE Reals scale_by_power(Reals x, Reals k) {
#if WIDTH == 8
  __asm__("vscalefpd %2, %1, %0" : "=v"(x) : "v"(x), "v"(k));
  return x;
#else
  Bits twice_biased = (Bits)small_real_to_int(k) + 2046, half = twice_biased >> 1;
  return x * (Reals)(half << 52) * (Reals)((twice_biased - half) << 52);
#endif
}

/* exp of a NaN or of a number of size at most 750. */
INLINE Reals exp_of_bounded(Reals x) {
  /* (exp(r) - 1 - r) / r^2 for |r| <= log(2) / 2 */
  static const double series[] = {0.5000000000000001,     0.16666666666666669,
                                  0.04166666666662413,    0.008333333333330062,
                                  0.0013888888917213717,  0.00019841269863053618,
                                  2.4801521295954376e-05, 2.7557268459997064e-06,
                                  2.7620088445409746e-07, 2.510038549551032e-08};
  Reals k = fused(x, reals(0x1.71547652b82fep0), reals(ROUNDER)) - ROUNDER;
  Reals r = fused(k, reals(-LN2_LOW), fused(k, reals(-LN2_HIGH), x));
  return scale_by_power(1 + fused(r * r, polynomial(r, TERMS(series)), r), k);
}

INLINE Reals vector_exp(Reals x) {
  return exp_of_bounded(less_or_second(reals(750), greater_or_second(reals(-750), x)));
}

/* (2 atanh(s) - 2 s) / s^3, as a function of s^2, for |s| <= 3 - 2 sqrt(2). */
INLINE Reals atanh_remainder(Reals square) {
  static const double series[] = {0.666666666666667,   0.3999999999989889, 0.28571428626253836,
                                  0.22222211089379496, 0.1818289243253687, 0.15331611722055008,
                                  0.14617807153417325};
  return polynomial(square, TERMS(series));
}

/* Writes a positive normal x as (1 + f) 2^k with 1 + f within a factor sqrt(2) of 1. Gives f. */
INLINE Reals split_exponent(Reals x, Reals *k) {
  const uint64_t one = 0x3ff0000000000000, root_half = 0x3fe6a09e667f3bcd;
  Bits biased = ((Bits)x + (one - root_half)) >> 52;
  *k = (Reals)(biased | (Bits)reals(0x1p52)) - (0x1p52 + 1023);
  return (Reals)((Bits)x + one - (biased << 52)) - 1;
}

/* log(1 + f) + k log(2) + small, to under 1 ulp. */
INLINE Reals log_of_parts(Reals f, Reals k, Reals small) {
  Reals s = f / (2 + f), square = s * s, half = 0.5 * f * f;
  Reals rest =
      fused(s, fused(square, atanh_remainder(square), half), fused(k, reals(LN2_LOW), small));
  return fused(k, reals(LN2_HIGH), f - (half - rest));
}

/* log of a positive number that is neither subnormal nor infinite. */
INLINE Reals log_of_normal(Reals x) {
  Reals k, f = split_exponent(x, &k);
  return log_of_parts(f, k, reals(-0.0));
}

INLINE unsigned lanes_not_normal(Reals x) {
  return lanes_set((Bits)x - 0x0010000000000000 >= 0x7fe0000000000000);
}

/* Gives log's value at 0, at infinity and outside its domain, and `usual` elsewhere. */
INLINE Reals log_at_edges(Reals x, Reals usual) {
  usual = choose(x == __builtin_inf(), x, usual);
  return choose(x > 0, usual, choose(x == 0, reals(-__builtin_inf()), reals(__builtin_nan(""))));
}

INLINE Reals vector_log(Reals x) {
  if (__builtin_expect(!lanes_not_normal(x), 1)) return log_of_normal(x);
  Ints is_tiny = x < 0x1p-1022;
  Reals k, f = split_exponent(choose(is_tiny, x * 0x1p54, x), &k);
  return log_at_edges(x, log_of_parts(f, choose(is_tiny, k - 54, k), reals(-0.0)));
}

INLINE Reals vector_log1p(Reals x) {
  Reals sum = 1 + x, k, f = split_exponent(sum, &k);
  Ints is_near = k == 0;
  Reals lost = choose(is_near, reals(0), (x - (sum - 1)) / sum);
  Reals usual = log_of_parts(choose(is_near, x, f), k, lost);
  return __builtin_expect(!lanes_not_normal(sum), 1) ? usual : log_at_edges(sum, usual);
}

INLINE Reals exp_of_minus_size(Reals x) {
  return exp_of_bounded(greater_or_second(reals(-750), (Reals)((Ints)x | INT64_MIN)));
}

/* Both take e = exp(-|x|), so that they can share it. */
INLINE Reals logistic_from(Reals x, Reals e) { return choose(x >= 0, reals(1), e) / (1 + e); }

INLINE Reals softplus_from(Reals x, Reals e) {
  Ints is_large = e > 0.4142;
  Reals twice = choose(is_large, 2 * (e - 1), 2 * e) / (e + choose(is_large, reals(3), reals(2)));
  Reals s = 0.5 * twice, square = s * s;
  Reals log_sum = fused(s * square, atanh_remainder(square), twice);
  return greater_or_second(x, reals(0)) + choose(is_large, log_sum + 0x1.62e42fefa39efp-1, log_sum);
}

/* With x = 2 p - 1 and w = -log(1 - x^2), the Normal quantile of p is x times a smooth function of
 * w. (The change of variable is from Giles, "Approximating the erfinv function".) */
INLINE Reals probit_tails(Reals w, Reals centre) {
  /* in sqrt(w) - 3.25, for w from 6.25 to 16 */
  static const double near[] = {
      4.36127285516533,        1.4216508658102656,     0.007595620204008106,
      -0.005305009947607792,   0.0035234312034188703,  -0.0023875821596573117,
      0.0013481547470721663,   -0.000502099285717319,  3.398532959161743e-05,
      9.657252393046758e-05,   -6.691914910038016e-05, 1.762840845080047e-05,
      4.137605900581969e-06,   -5.637174612476464e-06, 2.119500361605534e-06,
      -3.8189733148301894e-08, -3.837399354148746e-07, 1.8532351617364632e-07,
      9.855996524223803e-10,   -2.135843669607052e-08};
  /* in sqrt(w) - 5, for w from 16 to 36.1 */
  static const double far[] = {
      6.858803409112111,      1.4287806194832817,     -0.00019617874137891608,
      -0.0003040985117299518, 0.00010747355196776298, -2.7834227767833607e-05,
      6.400815002629198e-06,  -1.404351031182461e-06, 3.2387778906580926e-07,
      -9.555452837552984e-08, 4.11873036164573e-08,   -2.1543802689809736e-08,
      1.08104002632397e-08,   -4.942186190058929e-09, 2.1075222928130004e-09,
      -5.996536621174832e-10, -3.220502911108914e-11, 5.604734716315129e-11};

  Reals root = square_root(w);
  Reals tail =
      choose(w < 16, polynomial(root - 3.25, TERMS(near)), polynomial(root - 5, TERMS(far)));
  return choose(w > 6.25, tail, centre);
}

/* The quantile is good to 8 ulp. It comes in three parts, since a short loop over each overlaps its
 * turns where one long loop would not. First s and k, where 1 - x^2 = 2^k (1 + s) / (1 - s). */
INLINE Reals probit_reduced(Reals x, Reals *k) {
  Reals f = split_exponent(fused(-x, x, reals(1)), k);
  return f / (2 + f);
}

INLINE Reals probit_weight(Reals s, Reals k) {
  return fused(k, reals(-0x1.62e42fefa39efp-1),
               s * fused(-(s * s), atanh_remainder(s * s), reals(-2)));
}

INLINE Reals probit_factor(Reals w) {
  /* A rational function of w, for w up to 6.25, by weighted least squares. */
  static const double above[] = {
      1.2533141373155003,    0.4434029138045635,    0.11457080128566814,    0.02103593231522442,
      0.0028643315360065186, 0.0002966990795699698, 2.2664158216478756e-05, 1.1719683997011419e-06,
      3.363726944403259e-08, 2.48647097424482e-10};
  static const double below[] = {1.0,
                                 0.0919849513405148,
                                 0.054300632567335194,
                                 0.004004502013824903,
                                 0.0009162325829218809,
                                 4.844605416266751e-05,
                                 4.73937636333678e-06,
                                 1.3263568866362875e-07,
                                 3.174837027155116e-09};
  Reals centre = polynomial(w, TERMS(above)) / polynomial(w, TERMS(below));
  return __builtin_expect(lanes_set(w > 6.25) != 0, 0) ? probit_tails(w, centre) : centre;
}

INLINE Reals centred(Reals p) { return fused(p, reals(2), reals(-1)); }

INLINE Reals vector_probit(Reals p) {
  Reals x = centred(p), k, s = probit_reduced(x, &k);
  return x * probit_factor(probit_weight(s, k));
}
