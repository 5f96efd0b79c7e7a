/* Places a plan in memory of its own, and steps it. */
#include "runtime/lanes/runner.h"

#include <stdlib.h>
#include <string.h>

static Operand place(const Runner *runner, View view) {
  const Buffer *buffer = view.buffer;
  const Plan *plan = runner->plan;
  size_t stride = plan_element_stride(plan, buffer->level);
  Word *start = buffer->slot ? runner->memory + buffer->slot->offset : (Word *)buffer->constant;
  return (Operand){.at = view.count ? start + view.first * stride + view.chain * plan->lanes
                                    : runner->memory,
                   .count = view.count,
                   .element = view.count == 1 ? 0 : stride,
                   .chain = view.level == LEVEL_CHAIN ? plan->lanes : 0,
                   .lane = view.level == LEVEL_SHARED || view.level == LEVEL_CHAIN};
}

static Port port_of(const Runner *runner, View view) {
  Operand operand = place(runner, view);
  return (Port){operand.at, view.count, plan_element_stride(runner->plan, view.level),
                operand.chain};
}

static Port *ports_of(Runner *runner, const View *views, size_t count) {
  Port *ports = NEW_ARRAY(&runner->arena, Port, count);
  for (size_t i = 0; i < count; i++) ports[i] = port_of(runner, views[i]);
  return ports;
}

static void place_code(Runner *runner) {
  const Plan *plan = runner->plan;
  runner->steps = NEW_ARRAY(&runner->arena, Step, plan->code.count);
  for (size_t i = 0; i < plan->code.count; i++) {
    Step *step = &runner->steps[i];
    const Instruction *instruction = step->instruction = &plan->code.items[i];
    step->operands = NEW_ARRAY(&runner->arena, Operand, instruction->operands.count);
    for (size_t k = 0; k < instruction->operands.count; k++)
      step->operands[k] = place(runner, instruction->operands.items[k]);
    step_prepare(runner, step);
    ahead_prepare(runner, step);
    if (instruction->form == FORM_CACHED)
      step->cached_places = NEW_ARRAY(&runner->arena, Word, plan->lanes);
  }
}

static void furnish(Runner *runner) {
  const Plan *plan = runner->plan;
  Machine *machine = &runner->machine;
  if (!runner->memory) runner->memory = NEW_ARRAY(&runner->arena, Word, plan->words);
  runner->scratch = NEW_ARRAY(&runner->arena, Word, plan->scratch_words);
  runner->swaps = NEW_ARRAY(&runner->arena, Swap, plan->lanes);
  runner->chain_count = place(runner, plan->chain_count).at;
  machine->params = ports_of(runner, plan->params.items, plan->params.count);
  machine->results = ports_of(runner, plan->results.items, plan->results.count);
  machine->replicate = port_of(runner, plan->replicate);
  machine->time = port_of(runner, plan->time);
  machine->running = port_of(runner, plan->running);
  Port chain = port_of(runner, plan->chain);
  for (size_t c = 0; c < plan->chains; c++)
    for (size_t l = 0; l < plan->lanes; l++) {
      port_at(&machine->running, 0, c, l)->i = 1;
      port_at(&chain, 0, c, l)->i = (int64_t)c;
    }
  place_code(runner);
}

Machine *machine_new(const Plan *plan) { return machine_in(plan, NULL); }

Machine *machine_in(const Plan *plan, Word *memory) {
  Runner *volatile runner = calloc(1, sizeof(Runner));
  if (!runner) return NULL;
  jmp_buf exhausted;
  if (setjmp(exhausted)) {
    machine_free(&runner->machine);
    return NULL;
  }
  runner->plan = plan;
  runner->memory = memory;
  runner->arena.exhausted = &exhausted;
  furnish(runner);
  runner->arena.exhausted = NULL;
  return &runner->machine;
}

void machine_free(Machine *machine) {
  Runner *runner = (Runner *)machine;
  if (runner) arena_free(&runner->arena);
  free(runner);
}

/* The lanes that only fill out the last vector must not count as running. Their flags are kept in
 * the second bit for the length of the step. */
static void shift_spare_lanes(const Machine *machine, size_t lanes, size_t chains, bool hiding) {
  for (size_t c = 0; c < chains; c++)
    for (size_t l = lanes; l % WIDEST; l++) {
      Word *flag = port_at(&machine->running, 0, c, l);
      flag->i = hiding ? (flag->i & 1) << 1 : flag->i >> 1;
    }
}

bool machine_step(Machine *machine, size_t lanes, size_t chains, Diagnostics *errors) {
  Runner *runner = (Runner *)machine;
  const Plan *plan = runner->plan;
  if (!lanes || !chains) return true;
  size_t vectors = vectors_for(plan->kernels, lanes);
  runner->extents[LEVEL_UNIFORM] = (Extent){1, 1, 1};
  runner->extents[LEVEL_SHARED] = (Extent){vectors, 1, lanes};
  runner->extents[LEVEL_CHAIN] = (Extent){vectors, chains, lanes};
  plan->kernels->fill(runner->chain_count, (int64_t)chains);
  runner->steps_taken++;
  runner->epoch++;
  runner->failure = NULL;
  runner->first_suspect = 0;
  bool has_spare_lanes = plan->lanes > 1 && lanes % WIDEST;
  if (has_spare_lanes) shift_spare_lanes(machine, lanes, chains, true);
  bool ran = run_plan(runner);
  if (runner->failure) {
    report_fault(runner, errors);
    machine->failed_lane = lane_before_swaps(runner, machine->failed_lane);
  }
  if (!ran) widen_to(runner, (Width){.lanes = lanes});
  if (has_spare_lanes) shift_spare_lanes(machine, lanes, chains, false);
  return ran;
}
