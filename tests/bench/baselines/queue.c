/* A queue whose Binomial and Poisson counts are each coupled maximally, from tables of their
 * masses. The value is the meeting time. */
#include "baseline.h"

enum { MOST = 128 };
static double leaving[MOST][MOST], arriving[MOST];

/* The law of `origin + sign k`, where k has these masses. */
typedef struct {
  const double *masses;
  int origin, sign;
} Law;

static inline int draw(Rng *r, Law law) {
  int k = 0;
  for (double u = uniform(r); k < MOST - 1 && u >= law.masses[k]; k++) u -= law.masses[k];
  return law.origin + law.sign * k;
}

static inline double mass(Law law, int value) {
  int k = (value - law.origin) * law.sign;
  return k >= 0 && k < MOST ? law.masses[k] : 0;
}

static inline void maximal(Rng *r, Law p, Law q, int *x, int *y) {
  *y = *x = draw(r, p);
  if (p.origin == q.origin || uniform(r) * mass(p, *x) < mass(q, *x)) return;
  do *y = draw(r, q);
  while (uniform(r) * mass(q, *y) < mass(p, *y));
}

static double queue(Rng *r) {
  for (int t = 1, x = 0, y = 60;; t++) {
    maximal(r, (Law){leaving[x], x, -1}, (Law){leaving[y], y, -1}, &x, &y);
    maximal(r, (Law){arriving, x, 1}, (Law){arriving, y, 1}, &x, &y);
    if (x == y) return t;
  }
}

int main(int argc, char **argv) {
  for (int n = 0; n < MOST; n++) {
    arriving[n] = exp(n * log(4) - 4 - lgamma(n + 1));
    leaving[n][0] = pow(0.8, n);
    for (int k = 1; k <= n; k++) leaving[n][k] = leaving[n][k - 1] * (n - k + 1) / k / 4;
  }
  return average(argc, argv, queue);
}
