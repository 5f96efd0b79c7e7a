/* A loop that only redraws keeps nothing from turn to turn. So when few lanes are left in it, each
 * borrows others to try several turns at once, and keeps the first after which some chain leaves.
 */
#include "lang/base/limits.h"
#include "runtime/lanes/runner.h"

#include <string.h>

/* Copying costs more than it saves while lanes still leave at every turn. */
enum { MOST_SOURCES = 4, FIRST_TURN = 4, MOST_COPIES = 128, MOST_ROWS = 256 };

/* A row of what the loop shares with the rest. */
typedef struct {
  Word sources[LOOKUP_ENTRIES], borrowed[MOST_COPIES];
  Word *lanes;
} Row;

struct Ahead {
  Row *rows;
  size_t row_count;
  const Row *turns;
  size_t source_count; /* 0 until it begins */
  size_t homes[MOST_SOURCES], staying[MOST_SOURCES];
  size_t copies, borrowed, lanes_before;
};

void ahead_prepare(Runner *runner, Step *step) {
  const Instruction *loop = step->instruction;
  if (loop->form != FORM_LOOP || !loop->operands.items[0].level || !loop->outer_slots.count ||
      loop->outer_words > MOST_ROWS)
    return;
  struct Ahead *a = step->ahead = NEW(&runner->arena, struct Ahead);
  a->rows = NEW_ARRAY(&runner->arena, Row, loop->outer_words);
  for (size_t i = 0; i < loop->outer_slots.count; i++) {
    const Slot *slot = loop->outer_slots.items[i];
    for (size_t r = 0; r < slot_rows(runner->plan, slot); r++) {
      Row *row = &a->rows[a->row_count++];
      row->lanes = runner->memory + slot->offset + r * runner->plan->lanes;
      if (row->lanes == step->operands[0].at) a->turns = row;
    }
  }
}

bool is_trying_ahead(const Step *step) { return step->ahead && step->ahead->source_count; }

static size_t chains_staying(const Runner *runner, const Step *step, size_t lane) {
  const Operand *alive = &step->operands[1], *running = &step->operands[2];
  size_t count = 0;
  for (size_t c = 0; c < runner->extents[LEVEL_CHAIN].chains; c++)
    count += (size_t)(alive->at[c * alive->chain + lane].i &
                      running->at[c * running->chain + lane].i & 1);
  return count;
}

static void take_lane(const Runner *runner, const Step *step, size_t source, size_t lane) {
  struct Ahead *a = step->ahead;
  for (Row *row = a->rows, *end = row + a->row_count; row < end; row++)
    row->sources[source] = row->lanes[lane];
  a->staying[source] = chains_staying(runner, step, lane);
}

static size_t first_lane_of(const uint64_t *lanes) {
  size_t word = 0;
  while (!lanes[word]) word++;
  return 64 * word + (size_t)__builtin_ctzll(lanes[word]);
}

static void take_sources(Runner *runner, Step *step, uint64_t *alive, size_t count) {
  struct Ahead *a = step->ahead;
  for (; a->source_count < count; a->source_count++) {
    size_t lane = a->homes[a->source_count] = first_lane_of(alive);
    alive[lane / 64] &= alive[lane / 64] - 1;
    take_lane(runner, step, a->source_count, lane);
  }
  a->borrowed = 0;
  a->lanes_before = width_now(runner).lanes;
}

static void take_first_exits(const Runner *runner, Step *step) {
  struct Ahead *a = step->ahead;
  for (size_t s = 0, first = 0; s < a->source_count; s++) {
    if (!a->staying[s]) continue;
    size_t lane = first;
    first += a->copies;
    while (lane + 1 < first && chains_staying(runner, step, lane) == a->staying[s]) lane++;
    take_lane(runner, step, s, lane);
  }
}

static void return_sources(Runner *runner, struct Ahead *a) {
  for (Row *row = a->rows; row < a->rows + a->row_count; row++) {
    memcpy(row->lanes, row->borrowed, a->borrowed * sizeof(Word));
    for (size_t s = 0; s < a->source_count; s++) row->lanes[a->homes[s]] = row->sources[s];
  }
  a->source_count = 0;
  set_lanes(runner, a->lanes_before);
}

static void copy_sources(Runner *runner, Step *step, size_t width) {
  struct Ahead *a = step->ahead;
  const Kernels *kernels = runner->plan->kernels;
  _Alignas(64) Word from[MOST_COPIES];
  size_t used = 0;
  for (size_t s = 0; s < a->source_count; s++)
    for (size_t j = 0; a->staying[s] && j < a->copies; j++) from[used++].i = (int64_t)s;
  for (size_t l = used; l < width; l++) from[l] = from[0];
  Sweep sweep = {.at[2] = from, .inner_step = {kernels->width, 0, kernels->width}};
  for (Row *row = a->rows; row < a->rows + a->row_count; row++) {
    if (width > a->borrowed)
      memcpy(row->borrowed + a->borrowed, row->lanes + a->borrowed,
             (width - a->borrowed) * sizeof(Word));
    sweep.at[0] = row->lanes, sweep.at[1] = row->sources;
    kernels->look_up(&sweep, width / kernels->width, 1);
  }
  for (Word *turn = a->turns->lanes; turn < a->turns->lanes + used;)
    for (size_t j = 0; j < a->copies; j++) turn++->i += (int64_t)j;
  if (width > a->borrowed) a->borrowed = width;
  set_lanes(runner, width);
}

/* A lane that has stayed for some turns is likely to stay for as many again. */
static Turn try_more_turns(Runner *runner, Step *step) {
  struct Ahead *a = step->ahead;
  size_t count = 0, turns = 0, oldest = 0;
  for (size_t s = 0; s < a->source_count; s++) {
    count += a->staying[s] > 0;
    if (a->staying[s] && (size_t)a->turns->sources[s].i > turns)
      turns = (size_t)a->turns->sources[oldest = s].i;
  }
  if (!count || turns > LIMIT_WHILE) {
    return_sources(runner, a);
    if (!count) return TURN_NONE;
    runner->failure = step;
    runner->first_suspect = a->homes[oldest];
    return TURN_FAILED;
  }
  size_t wanted = turns * count,
         room = runner->plan->lanes < MOST_COPIES ? runner->plan->lanes : MOST_COPIES;
  size_t width = wanted < room ? (wanted + WIDEST - 1) / WIDEST * WIDEST : room;
  a->copies = width / count <= LIMIT_WHILE - turns ? width / count : 1;
  copy_sources(runner, step, width);
  return TURN_BEGUN;
}

Turn begin_turn(Runner *runner, Step *step) {
  if (!step->ahead) return narrow_to_guard(runner, step) ? TURN_BEGUN : TURN_NONE;
  if (is_trying_ahead(step)) {
    take_first_exits(runner, step);
    return try_more_turns(runner, step);
  }
  uint64_t alive[MOST_LANES / 64] = {0};
  size_t count = list_lanes(runner, step, alive);
  if (!count) return TURN_NONE;
  if (count > MOST_SOURCES || step->operands[0].at[first_lane_of(alive)].i < FIRST_TURN) {
    narrow_to_lanes(runner, step, alive, count);
    return TURN_BEGUN;
  }
  take_sources(runner, step, alive, count);
  return try_more_turns(runner, step);
}
