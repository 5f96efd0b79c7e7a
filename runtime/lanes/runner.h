/* The inside of a machine. Private to the engine. */
#pragma once

#include "runtime/native/native.h"

/* A view, placed in one machine. A step is 0 where the value does not vary. */
typedef struct {
  Word *at;
  size_t count, element, chain, lane;
} Operand;

static inline Word *operand_at(const Operand *operand, size_t element, size_t chain, size_t lane) {
  return operand->at + element * operand->element + chain * operand->chain + lane * operand->lane;
}

/* A point to come back to after narrowing. */
typedef struct {
  size_t lanes, swaps;
} Width;

typedef struct Runner Runner;
typedef struct Step Step;

/* An instruction, placed in one machine. */
struct Step {
  Kernel *direct; /* if one call on `sweep` does it all */
  Level level;
  bool (*run)(Runner *runner, Step *step); /* otherwise; false stops the machine */
  size_t length;                           /* with its bodies */
  Word **read_through;                     /* of a slice in place: its reader's pointer */
  size_t stride;
  Sweep sweep;
  const Instruction *instruction;
  Operand *operands;
  Word *cached_places;
  uint64_t cached_at;
  unsigned busy_turns; /* of a WHEN: for this many more, it is not expected to narrow */
  struct Ahead *ahead; /* of a LOOP that can try several turns at once */
  Width width_before;  /* of a WHEN or LOOP, while native code runs it */
};

/* How far loops go at one level, in this step. */
typedef struct {
  size_t vectors, chains, lanes;
} Extent;

/* Two lanes that have changed places in all that the body of a step shares with the rest. */
typedef struct {
  const Step *step;
  size_t front, back;
} Swap;

struct Runner {
  Machine machine;
  const Plan *plan;
  Extent extents[LEVEL_CHAIN + 1];
  Step *steps;
  Word *memory, *scratch, *chain_count;
  Word found; /* the output of the kernel `any` */
  uint64_t steps_taken;
  uint64_t epoch; /* changes whenever cached noise goes stale */
  Swap *swaps;    /* each narrowing halves the lanes, so there are fewer swaps than lanes */
  size_t swap_count;
  const Step *failure;
  size_t first_suspect; /* no lane before this one is at fault */
  const NativeCode *native;
  bool is_native_settled;
  uint64_t last_timed_step, next_timed_step;
  double unreported_seconds;
  Arena arena;
};

/* Runs a kernel on the step's own sweep: one element of each operand. */
static inline void run_directly(const Runner *runner, const Step *step, Kernel *kernel) {
  const Extent *extent = &runner->extents[step->level];
  kernel(&step->sweep, extent->vectors, extent->chains);
}

/* ---- execute.c ---- */
void step_prepare(Runner *runner, Step *step);
bool run_steps(Runner *runner, Step *first, size_t count);
/* Whether the step's guard holds in a running lane where its operand 3 does not. */
bool any_lane(Runner *runner, const Step *step);
/* Runs a kernel over every element, chain and lane of its operands. */
void run_kernel(Runner *runner, Kernel *kernel, const Sweep *noise, const Operand *operands,
                size_t operand_count, Level level, size_t count);

/* ---- narrow.c ---- */
Width width_now(const Runner *runner);
/* Like any_lane, for a WHEN or LOOP. It may also narrow the machine to the lanes that are left. */
bool narrow_to_guard(Runner *runner, Step *step);
/* Its two halves. The first sets a bit for each lane that is left, and gives their number. */
size_t list_lanes(const Runner *runner, const Step *step, uint64_t *alive);
bool narrow_to_lanes(Runner *runner, const Step *step, const uint64_t *alive, size_t count);
void set_lanes(Runner *runner, size_t lanes);
void widen_to(Runner *runner, Width width);
size_t lane_before_swaps(const Runner *runner, size_t lane);

/* ---- ahead.c ---- */
typedef enum { TURN_FAILED = -1, TURN_NONE, TURN_BEGUN } Turn;

void ahead_prepare(Runner *runner, Step *step);
/* Arranges the lanes for the next run of the body of a WHEN or LOOP that is not uniform. */
Turn begin_turn(Runner *runner, Step *step);
bool is_trying_ahead(const Step *step);

/* ---- switchover.c ---- */
/* One step, in native code if there is any by now. */
bool run_plan(Runner *runner);

/* ---- indexed.c ---- */
bool run_slice(Runner *runner, Step *step);
bool run_slice_in_place(Runner *runner, Step *step);
bool run_gather(Runner *runner, Step *step);
bool run_update(Runner *runner, Step *step);
bool run_scatter_add(Runner *runner, Step *step);
bool run_search(Runner *runner, Step *step);
bool run_from_chain(Runner *runner, Step *step);

/* ---- whole.c ---- */
bool run_reduce(Runner *runner, Step *step);
bool run_matmul(Runner *runner, Step *step);
bool run_routine(Runner *runner, Step *step);
bool run_chain_sum(Runner *runner, Step *step);
/* A uniform number written as one word must then fill its vector. Gives true. */
bool finish_output(const Runner *runner, const Step *step);

/* ---- fault.c ---- */
/* Finds the first lane in which a check fails, or that is still in a loop. False if there is none.
 */
bool find_fault(Runner *runner, const Step *step, size_t *element);
void report_fault(Runner *runner, Diagnostics *errors);
