#include "lang/passes/optimize.h"

#include "lang/passes/cheaper.h"
#include "lang/passes/rows.h"
#include "lang/passes/tabulate.h"
#include "lang/passes/tidy.h"
#include "lang/passes/widen.h"

/* In a larger function, further rounds would cost more than they save. */
enum { THOROUGH_NODES = 50000 };
/* Each chain may need rows of its own. */
enum { MOST_CHAINS_WITH_ROWS = 256 };

static void count_node(void *count, Node *node) { *(size_t *)count += node != NULL; }

static bool is_huge(const Function *function) {
  size_t count = 0;
  region_walk(function->body, count_node, &count);
  return count > THOROUGH_NODES;
}

/* What one round proves leaves code that only the next can drop. */
Function *optimize(const Compiler *compiler, const Function *function) {
  return tidy(compiler, tidy(compiler, function, false), false);
}

Function *optimize_for_engine(const Compiler *compiler, const Function *function, bool has_one_lane,
                              size_t chains) {
  if (is_huge(function)) return tidy(compiler, function, true);
  function = tidy(compiler, tidy(compiler, function, true), true);
  function = use_cheaper_forms(compiler, tabulate_small_ints(compiler, function));
  if (chains <= MOST_CHAINS_WITH_ROWS && region_holds(function->body, OP_FOR))
    function = draw_noise_in_rows(compiler, function, has_one_lane);
  if (has_one_lane) function = widen_loops(compiler, function);
  return tidy(compiler, tidy(compiler, function, true), true);
}
