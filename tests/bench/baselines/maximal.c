/* Gibbs on a ring of 20 Gammas, each coupled maximally. The value is the meeting time. */
#include "baseline.h"

enum { SITES = 20 };

static double maximal(Rng *r) {
  const Shape shape = shape_of(5);
  double x[SITES], y[SITES];
  for (int i = 0; i < SITES; i++) x[i] = 0.1, y[i] = 10;
  for (int t = 1;; t++) {
    bool met = true;
    for (int i = 0; i < SITES; i++) {
      int left = i ? i - 1 : SITES - 1, right = i + 1 < SITES ? i + 1 : 0;
      maximal_gamma(r, &shape, 1 + x[left] + x[right], 1 + y[left] + y[right], &x[i], &y[i]);
      met &= x[i] == y[i];
    }
    if (met) return t;
  }
}

int main(int argc, char **argv) { return average(argc, argv, maximal); }
