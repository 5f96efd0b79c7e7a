/* When few lanes take a branch or stay in a loop, they are swapped to the front and the body runs
 * on those vectors only. The swaps are undone afterwards, so that nothing outside can tell. */
#include "runtime/lanes/runner.h"

/* In additions of one lane: what it costs to swap a word and swap it back. */
enum { COST_OF_SWAPPING = 40, TURNS_EXPECTED = 3, BUSY_TURNS = 7, FIRST_VECTORS = 4 };

static void swap_in_row(Word *row, const Swap *swaps, size_t count) {
  for (size_t s = 0; s < count; s++) {
    Word kept = row[swaps[s].front];
    row[swaps[s].front] = row[swaps[s].back];
    row[swaps[s].back] = kept;
  }
}

/* What nothing needs after the body is only brought to the front. */
static void swap_lanes(const Runner *runner, const Swap *swaps, size_t count, bool is_undoing) {
  const Plan *plan = runner->plan;
  const Instruction *control = swaps->step->instruction;
  for (size_t i = 0; i < (is_undoing ? control->lasting_slots : control->outer_slots.count); i++) {
    const Slot *slot = control->outer_slots.items[i];
    size_t rows = slot_rows(plan, slot);
    for (Word *row = runner->memory + slot->offset; rows--; row += plan->lanes)
      if (i < control->lasting_slots)
        swap_in_row(row, swaps, count);
      else
        for (size_t s = 0; s < count; s++) row[swaps[s].front] = row[swaps[s].back];
  }
}

void set_lanes(Runner *runner, size_t lanes) {
  for (Level level = LEVEL_SHARED; level <= LEVEL_CHAIN; level++) {
    runner->extents[level].lanes = lanes;
    runner->extents[level].vectors = vectors_for(runner->plan->kernels, lanes);
  }
  runner->epoch++;
}

static void pack(Runner *runner, const Step *step, const uint64_t *alive, size_t count) {
  Swap *swaps = &runner->swaps[runner->swap_count];
  size_t made = 0, front_word = 0, lanes = runner->extents[LEVEL_SHARED].lanes;
  size_t kept = (count + WIDEST - 1) / WIDEST * WIDEST;
  uint64_t holes = ~alive[0];
  for (size_t word = kept / 64; word * 64 < lanes; word++)
    for (uint64_t strays = word == kept / 64 ? alive[word] >> kept % 64 << kept % 64 : alive[word];
         strays; strays &= strays - 1) {
      while (!holes) holes = ~alive[++front_word];
      swaps[made++] = (Swap){step, front_word * 64 + (size_t)__builtin_ctzll(holes),
                             word * 64 + (size_t)__builtin_ctzll(strays)};
      holes &= holes - 1;
    }
  if (made) swap_lanes(runner, swaps, made, false);
  runner->swap_count += made;
  set_lanes(runner, kept);
}

static bool is_worth_narrowing(const Instruction *control, size_t lanes, size_t count) {
  size_t kept = (count + WIDEST - 1) / WIDEST * WIDEST;
  double saved = (double)(lanes - kept) * control->body_cost *
                 (control->form == FORM_LOOP ? TURNS_EXPECTED : 1);
  return 2 * kept <= lanes && saved > (double)(count * control->outer_words * COST_OF_SWAPPING);
}

size_t list_lanes(const Runner *runner, const Step *step, uint64_t *alive) {
  const Extent *extent = &runner->extents[LEVEL_CHAIN];
  return runner->plan->kernels->list(&step->sweep, extent->vectors, extent->chains, alive);
}

bool narrow_to_lanes(Runner *runner, const Step *step, const uint64_t *alive, size_t count) {
  bool narrows = is_worth_narrowing(step->instruction, width_now(runner).lanes, count);
  if (narrows) pack(runner, step, alive, count);
  return narrows;
}

/* A branch that many lanes took is likely to be taken by some in the first vectors next time. */
static bool is_still_busy(Runner *runner, Step *step) {
  if (!step->busy_turns) return false;
  step->busy_turns--;
  runner->found.i = 0;
  runner->plan->kernels->any(&step->sweep, FIRST_VECTORS, runner->extents[LEVEL_CHAIN].chains);
  return runner->found.i;
}

bool narrow_to_guard(Runner *runner, Step *step) {
  const Instruction *control = step->instruction;
  const Extent extent = runner->extents[LEVEL_CHAIN];
  if (!control->outer_slots.count || extent.lanes <= WIDEST) return any_lane(runner, step);
  if (extent.vectors >= FIRST_VECTORS && is_still_busy(runner, step)) return true;
  uint64_t alive[MOST_LANES / 64] = {0};
  size_t count = list_lanes(runner, step, alive);
  bool is_busy = count && !narrow_to_lanes(runner, step, alive, count);
  step->busy_turns = is_busy && control->form == FORM_WHEN ? BUSY_TURNS : 0;
  return count;
}

Width width_now(const Runner *runner) {
  return (Width){runner->extents[LEVEL_SHARED].lanes, runner->swap_count};
}

void widen_to(Runner *runner, Width width) {
  while (runner->swap_count > width.swaps) {
    const Swap *last = &runner->swaps[runner->swap_count - 1];
    size_t count = 1;
    while (count < runner->swap_count - width.swaps && last[-(ptrdiff_t)count].step == last->step &&
           last[-(ptrdiff_t)count].back < last[1 - (ptrdiff_t)count].back)
      count++;
    runner->swap_count -= count;
    swap_lanes(runner, &runner->swaps[runner->swap_count], count, true);
  }
  if (width.lanes != runner->extents[LEVEL_SHARED].lanes) set_lanes(runner, width.lanes);
}

size_t lane_before_swaps(const Runner *runner, size_t lane) {
  for (size_t i = runner->swap_count; i-- > 0;) {
    const Swap *swap = &runner->swaps[i];
    lane = lane == swap->front ? swap->back : lane == swap->back ? swap->front : lane;
  }
  return lane;
}

size_t machine_find_flags(const Machine *machine, const Word *flags, size_t lanes,
                          uint32_t *found) {
  const Kernels *kernels = ((const Runner *)machine)->plan->kernels;
  Sweep sweep = {.at = {NULL, (Word *)flags, (Word *)flags},
                 .inner_step = {0, kernels->width, kernels->width}};
  uint64_t set[MOST_LANES / 64];
  size_t count = 0, vectors = vectors_for(kernels, lanes);
  if (!kernels->list(&sweep, vectors, 1, set)) return 0;
  for (uint32_t first = 0; first < lanes; first += 64)
    for (uint64_t bits = set[first / 64]; bits; bits &= bits - 1) {
      found[count] = first + (uint32_t)__builtin_ctzll(bits);
      count += found[count] < lanes;
    }
  return count;
}
