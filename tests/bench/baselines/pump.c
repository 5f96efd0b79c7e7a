/* The unbiased estimate of beta with k = 7, m = 70, lag 1, maximal couplings. */
#include "baseline.h"

static const double FAILURES[10] = {5, 1, 5, 14, 3, 19, 1, 1, 4, 22};
static const double HOURS[10] = {94.3, 15.7, 62.9, 126, 5.24, 31.4, 1.05, 1.05, 2.1, 10.5};
static Shape pump_shape[11];

static inline double pump_step(Rng *r, double beta) {
  double total = 1;
  for (int i = 0; i < 10; i++) total += unit_gamma(r, &pump_shape[i]) / (beta + HOURS[i]);
  return unit_gamma(r, &pump_shape[10]) / total;
}

static double pump(Rng *r) {
  enum { K = 7, M = 70 };
  double x = pump_step(r, 1), y = 1, sum = 0;
  bool met = false;
  for (int t = 2; t <= M || !met; t++) {
    if (met) {
      x = pump_step(r, x);
    } else {
      double tx = 1, ty = 1, a, b;
      met = true;
      for (int i = 0; i < 10; i++) {
        maximal_gamma(r, &pump_shape[i], x + HOURS[i], y + HOURS[i], &a, &b);
        tx += a, ty += b, met &= a == b;
      }
      maximal_gamma(r, &pump_shape[10], tx, ty, &x, &y);
      met &= x == y;
      if (t > K) sum += fmin(t - K, M - K + 1) * (x - y);
    }
    if (t >= K && t <= M) sum += x;
  }
  return sum / (M - K + 1);
}

int main(int argc, char **argv) {
  for (int i = 0; i < 10; i++) pump_shape[i] = shape_of(1.802 + FAILURES[i]);
  pump_shape[10] = shape_of(0.01 + 10 * 1.802);
  return average(argc, argv, pump);
}
