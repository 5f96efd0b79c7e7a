/* The interpreter: elementwise instructions, checks and control. */
#include "lang/base/limits.h"
#include "runtime/lanes/runner.h"

#include <string.h>

/* Whether the operands' rows lie end to end, so that an array is one long row. */
static bool is_one_row(const Operand *operands, size_t operand_count, Extent extent, size_t width) {
  size_t row = extent.vectors * width;
  for (size_t k = 0; k < operand_count; k++) {
    const Operand *x = &operands[k];
    if (!x->lane && !x->element) continue;
    if (!x->lane || x->element != row * extent.chains || (extent.chains > 1 && x->chain != row))
      return false;
  }
  return true;
}

void run_kernel(Runner *runner, Kernel *kernel, const Sweep *noise, const Operand *operands,
                size_t operand_count, Level level, size_t count) {
  const size_t width = runner->plan->kernels->width;
  const Extent extent = runner->extents[level];
  Sweep sweep;
  sweep.key = noise->key;
  sweep.stream = noise->stream;
  bool is_flat = !level || is_one_row(operands, operand_count, extent, width);
  bool by_element = extent.vectors < 4 && count > extent.vectors;
  for (size_t k = 0; k < SWEEP_OPERANDS; k++) {
    const Operand *x = &operands[k < operand_count ? k : 0];
    sweep.at[k] = x->at;
    sweep.inner_step[k] = is_flat      ? (x->element ? width : 0)
                          : by_element ? x->element
                                       : x->lane * width;
    sweep.outer_step[k] = by_element ? x->lane * width : x->element;
  }
  if (is_flat) {
    kernel(&sweep,
           level ? count * extent.chains * extent.vectors
                 : vectors_for(runner->plan->kernels, count),
           1);
    return;
  }
  for (size_t c = 0; c < extent.chains; c++) {
    kernel(&sweep, by_element ? count : extent.vectors, by_element ? extent.vectors : count);
    for (size_t k = 0; k < operand_count; k++) sweep.at[k] += operands[k].chain;
  }
}

static bool run_map(Runner *runner, Step *step) {
  const Instruction *map = step->instruction;
  run_kernel(runner, map->kernel, &step->sweep, step->operands, map->operands.count, map->level,
             map->count);
  return true;
}

static bool run_cached(Runner *runner, Step *step) {
  const Operand *places = &step->operands[3];
  size_t bytes = (places->lane ? width_now(runner).lanes : 1) * sizeof(Word);
  if (step->cached_at == runner->epoch && memcmp(step->cached_places, places->at, bytes) == 0)
    return true;
  step->cached_at = runner->epoch;
  memcpy(step->cached_places, places->at, bytes);
  run_directly(runner, step, step->instruction->kernel);
  return true;
}

/* The two uniforms go to neighbouring rows; or with one lane, to neighbouring vectors at first. */
static bool run_pairs(Runner *runner, Step *step) {
  const Kernels *kernels = runner->plan->kernels;
  const Operand *given = step->operands;
  Operand operands[] = {given[0], given[1], given[2], given[3], given[0]};
  if (step->level) {
    operands[4].at += given->element;
    operands[0].element = operands[4].element = 2 * given->element;
    run_kernel(runner, kernels->block, &step->sweep, operands, COUNT_OF(operands), step->level,
               step->instruction->count);
    return true;
  }
  Sweep *sweep = &step->sweep;
  size_t width = kernels->width, vectors = vectors_for(kernels, step->instruction->count);
  sweep->at[4] = sweep->at[0] + width;
  sweep->inner_step[0] = sweep->inner_step[4] = 2 * width;
  sweep->inner_step[3] = width;
  kernels->block(sweep, vectors, 1);
  kernels->interleave(given->at, vectors);
  return true;
}

static bool run_spread(Runner *runner, Step *step) {
  const Operand *out = &step->operands[0], *in = &step->operands[1];
  runner->plan->kernels->spread(out->at, in->at, in->count);
  return true;
}

bool any_lane(Runner *runner, const Step *step) {
  Kernel *any = runner->plan->kernels->any;
  runner->found.i = 0;
  if (step->instruction->count == 1) {
    run_directly(runner, step, any);
  } else {
    Operand operands[] = {
        {.at = &runner->found}, step->operands[1], step->operands[2], step->operands[3]};
    run_kernel(runner, any, &step->sweep, operands, 4, step->level, step->instruction->count);
  }
  return runner->found.i;
}

static bool run_check(Runner *runner, Step *step) {
  const Operand *condition = &step->operands[3];
  int64_t holds = 1;
  if (step->level)
    holds = !any_lane(runner, step);
  else
    for (size_t e = 0; e < condition->count; e++) holds &= condition->at[e].i;
  size_t element;
  if (holds || !find_fault(runner, step, &element)) return true;
  runner->failure = step;
  return false;
}

static bool run_body(Runner *runner, Step *step) {
  return run_steps(runner, step + 1, step->instruction->body);
}

static bool run_branch(Runner *runner, Step *step) {
  if (step->operands[1].at->i) return run_body(runner, step);
  return run_steps(runner, step + 1 + step->instruction->body, step->instruction->other_body);
}

static bool run_when(Runner *runner, Step *step) {
  Width before = width_now(runner);
  if (narrow_to_guard(runner, step) && !run_body(runner, step)) return false;
  widen_to(runner, before);
  return true;
}

static bool run_turn(Runner *runner, Step *step, int64_t turn) {
  const atomic_bool *interrupted = runner->plan->interrupted;
  if (interrupted && atomic_load_explicit(interrupted, memory_order_relaxed)) return false;
  if (!step->operands[0].lane) runner->plan->kernels->fill(step->operands[0].at, turn);
  return run_body(runner, step);
}

static bool run_repeat(Runner *runner, Step *step) {
  for (int64_t turn = 0, trips = step->operands[1].at->i; turn < trips; turn++)
    if (!run_turn(runner, step, turn)) return false;
  return true;
}

static bool run_loop_from(Runner *runner, Step *step, int64_t turn) {
  enum { SUSPICIOUS_TURN = 1 << 12 };
  const Width before = width_now(runner);
  const bool is_while = step->instruction->node->op == OP_WHILE;
  for (;; turn++) {
    Turn next = step->level               ? begin_turn(runner, step)
                : step->operands[1].at->i ? TURN_BEGUN
                                          : TURN_NONE;
    if (next == TURN_FAILED) return false;
    if (next == TURN_NONE) break;
    if (is_while && turn > LIMIT_WHILE) {
      runner->failure = step;
      return false;
    }
    /* One vector goes ahead alone, so that an endless loop is found at the cost of that one. */
    const Width all = width_now(runner);
    if (is_while && turn == SUSPICIOUS_TURN && step->level && all.lanes > WIDEST &&
        !is_trying_ahead(step)) {
      widen_to(runner, (Width){WIDEST, all.swaps});
      if (!run_loop_from(runner, step, turn)) return false;
      widen_to(runner, all);
    }
    if (!run_turn(runner, step, turn)) return false;
  }
  widen_to(runner, before);
  return true;
}

static bool run_loop(Runner *runner, Step *step) { return run_loop_from(runner, step, 0); }

bool run_steps(Runner *runner, Step *first, size_t count) {
  for (Step *step = first, *end = first + count; step < end;) {
    if (step->direct) {
      run_directly(runner, step, step->direct);
      step++;
    } else {
      if (!step->run(runner, step)) return false;
      step += step->length;
    }
  }
  return true;
}

void step_prepare(Runner *runner, Step *step) {
  static bool (*const runs[])(Runner *, Step *) = {[FORM_MAP] = run_map,
                                                   [FORM_CACHED] = run_cached,
                                                   [FORM_PAIRS] = run_pairs,
                                                   [FORM_SPREAD] = run_spread,
                                                   [FORM_SLICE] = run_slice,
                                                   [FORM_GATHER] = run_gather,
                                                   [FORM_UPDATE] = run_update,
                                                   [FORM_SCATTER_ADD] = run_scatter_add,
                                                   [FORM_SEARCH] = run_search,
                                                   [FORM_REDUCE] = run_reduce,
                                                   [FORM_MATMUL] = run_matmul,
                                                   [FORM_ROUTINE] = run_routine,
                                                   [FORM_FROM_CHAIN] = run_from_chain,
                                                   [FORM_CHAIN_SUM] = run_chain_sum,
                                                   [FORM_CHECK] = run_check,
                                                   [FORM_BRANCH] = run_branch,
                                                   [FORM_WHEN] = run_when,
                                                   [FORM_REPEAT] = run_repeat,
                                                   [FORM_LOOP] = run_loop};
  const Instruction *instruction = step->instruction;
  step->level = instruction->level;
  step->length = 1 + instruction->body + instruction->other_body;
  step->run = runs[instruction->form];
  /* Native code does its own slices, and may still call on the interpreter for their readers. */
  if (instruction->reader && !runner->native) {
    step->run = run_slice_in_place;
    step->read_through = &step[instruction->reader].sweep.at[instruction->reader_operand];
    step->stride = step->operands[1].element;
  }
  if (instruction->form == FORM_MAP && instruction->count == 1) step->direct = instruction->kernel;
  if (instruction->scalar) step->direct = instruction->scalar;
  if (instruction->form == FORM_SLICE || instruction->form == FORM_UPDATE)
    step->sweep.last_offset = step->operands[instruction->form == FORM_SLICE].count - 1;
  else
    step->sweep.last_offset = LOOKUP_ENTRIES - 1;
  for (size_t k = 0; k < SWEEP_OPERANDS; k++) {
    const Operand *x = &step->operands[k < instruction->operands.count ? k : 0];
    step->sweep.at[k] = x->at;
    step->sweep.inner_step[k] = x->lane * runner->plan->kernels->width;
    step->sweep.outer_step[k] = x->chain;
  }
  if (instruction->form >= FORM_CHECK) step->sweep.at[0] = &runner->found;
  step->sweep.key = &runner->machine.key;
  if (instruction->node) step->sweep.stream = (uint64_t)instruction->node->site.site << 40;
}
