/* Coupling from the past. A sample is the state at time 0 of a chain that has run for ever, under
 * the noise of its replicate. It is known once all the states, started at some earlier time, have
 * coalesced. So it depends neither on how far back they start nor on how that is certified. */
#pragma once

#include "lang/boxes/boxes.h"
#include "runtime/experiments/stage.h"
#include "runtime/perfect/perfect.h"

typedef enum {
  ROUTE_TABLE, /* follows every state */
  ROUTE_BOXES  /* follows boxes that hold them all */
} Route;

/* The steps after which a box is given up: if it is still unbounded, if it has hardly shrunk from
 * the whole space, or if it has stopped shrinking. */
typedef struct {
  int64_t unbounded, unmoved, stalled;
} Patience;

typedef struct {
  const RunContext *context;
  const Experiment *experiment;
  const Space *space;
  LeafList leaves;
  size_t width;
  const Kind *kinds; /* of each word of a state */
  JointStep joint;
  const Plan *plain, *of; /* `of` is NULL if none was given */

  Route route;
  BoxStep boxes;
  Patience patience;
  const Plan *follower; /* steps what the route follows */
  const Word *starts;   /* the box of the space, or all its states */
  size_t start_count;
  int64_t first_look_back;
  bool extrapolates; /* no pilot has shown how far back to look */
} Sampler;

static inline bool follows_one_box(const Sampler *sampler) {
  return sampler->route == ROUTE_BOXES && !sampler->boxes.forks;
}

/* One sample in the making. */
typedef struct {
  int64_t replicate, look_back;
  int64_t time; /* once certified: when all the states were at `state`; at most 0 */
  Word *state;
  bool is_last_try;
  /* How many coordinates were still wide after `open_after` steps, about half of the look-back. */
  size_t open;
  int64_t open_after;
  int64_t reviewed_at; /* the steps after which its box was last measured, or 0 */
  double reviewed_size;
} Trial;

/* One thread's machines and memory. */
typedef struct {
  const Sampler *sampler;
  Machine *plain, *follower, *of;
  Trial *trials;
  size_t capacity, enlisted;
  struct Lane *lanes;
  struct Sets *sets;
  Word *scratch; /* a box */
} Worker;

/* ---- routes.c ---- */

/* With only what the space gives. */
Sampler sampler_for(Arena *arena, const Space *space);
/* Compiles the step, and refuses what can be refused without running it. */
bool sampler_prepare(const RunContext *context, const Experiment *experiment, Sampler *sampler);
bool sampler_use_table(Sampler *sampler);
bool sampler_use_boxes(Sampler *sampler, BoxEffort effort);
/* Takes the cheapest route that certifies, and sets the first look-back. */
bool sampler_choose_route(Sampler *sampler);

/* ---- perfect.c ---- */

bool sampler_run(const Sampler *sampler, Outcome *outcome);
/* Adds a trial to the worker's for each replicate of the batch. Gives their number in all. */
size_t enlist(Worker *worker, const Batch *batch);

/* ---- samples.c ---- */

Worker *worker_new(const Sampler *sampler);
void worker_free(Worker *worker);
/* Room for this many trials, or NULL with an error. */
Trial *worker_trials(Worker *worker, size_t count, Diagnostics *errors);
/* Looks back until each trial is certified, and fails for one that is not on its last try.
 * If it extends the batch, it enlists the new replicates and certifies those too. */
bool certify(Worker *worker, Trial *trials, size_t count, Batch *batch);
/* Makes each certified trial's state its sample. */
bool finish(Worker *worker, Trial *trials, size_t count, Batch *batch);
/* Moves a trial's start further back. `open` coordinates were wide at the end of the last try. */
void look_further_back(const Sampler *sampler, Trial *trial, size_t open);
int64_t longer_look_back(int64_t first, int64_t look_back);
/* For a step that has failed: says which sample it was for, and when. Returns false. */
bool note_failed_step(const Machine *machine, Batch *batch);

/* ---- single.c and sets.c ---- */

bool certify_by_one_box(Worker *worker, Trial *trials, size_t count, Batch *batch);
bool run_to_present(Worker *worker, Trial *trials, size_t count, Batch *batch);
struct Lane *lanes_new(size_t count);
/* By all the states, or by the several boxes of a step that forks. */
bool certify_by_sets(Worker *worker, Trial *trials, size_t count, Batch *batch);
void sets_free(struct Sets *sets);

/* ---- box.c ---- */

static inline bool words_differ(Kind kind, Word x, Word y) {
  return kind == KIND_REAL ? x.r != y.r : x.i != y.i;
}
size_t box_open_count(const Sampler *sampler, const Word *box);
bool box_holds(const Sampler *sampler, const Word *outer, const Word *inner);
void box_join(const Sampler *sampler, Word *box, const Word *other);
/* The relative gaps between their ends, summed. */
double box_distance(const Sampler *sampler, const Word *box, const Word *other);
/* Whether this coordinate still reaches the largest numbers. */
bool box_is_unbounded_at(const Sampler *sampler, const Word *box, size_t at);

bool box_is_unbounded(const Sampler *sampler, const Word *box);
Patience patience_for(const Sampler *sampler);
/* An old box is reviewed each time that its age doubles. */
bool is_due_for_review(const Sampler *sampler, const Trial *trial, int64_t age);
bool is_hopeless(const Sampler *sampler, Trial *trial, int64_t age, const Word *box);

/* ---- failure.c. Each returns false. ---- */

bool fail_for_box(Worker *worker, const Trial *trial, int64_t steps, const Word *box, Batch *batch);
bool fail_for_states(const Sampler *sampler, const Trial *trial, const Word *states, size_t count,
                     Batch *batch);
