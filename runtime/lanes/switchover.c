/* Runs a step in the interpreter until native code is ready, and then serves that code. */
#include "runtime/lanes/runner.h"

#include <time.h>

#define SECONDS_BETWEEN_POLLS 0.0003
/* The clock costs as much as a short step, so only some of those are timed. */
#define SECONDS_BETWEEN_TIMINGS 0.0001
enum { MOST_STEPS_BETWEEN_TIMINGS = 256 };

bool machine_is_native(const Machine *machine) { return ((const Runner *)machine)->native; }

static int answer(void *context, int request, long index, long lane) {
  Runner *runner = context;
  Step *step = &runner->steps[index];
  if (request == ASK_RUN) return run_steps(runner, step, 1);
  if (request == ASK_FAIL) {
    runner->failure = step;
    runner->first_suspect = (size_t)lane;
    return 0;
  }
  if (request == ASK_ENTER) step->width_before = width_now(runner);
  if (request == ASK_LEAVE) widen_to(runner, step->width_before);
  Turn turn = request == ASK_LEAVE ? TURN_BEGUN : begin_turn(runner, step);
  if (turn != TURN_BEGUN) return turn;
  return (int)(runner->extents[LEVEL_SHARED].vectors * runner->plan->kernels->width);
}

static bool run_natively(Runner *runner) {
  static const atomic_bool never = false;
  const Plan *plan = runner->plan;
  const Extent *extent = &runner->extents[LEVEL_CHAIN];
  return runner->native->entry(runner->memory, runner->native->constants,
                               (long)(extent->vectors * plan->kernels->width), (long)extent->chains,
                               runner->machine.key, answer, runner,
                               plan->interrupted ? plan->interrupted : &never);
}

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool run_timed(Runner *runner) {
  double start = seconds_now();
  bool ran = run_steps(runner, runner->steps, runner->plan->code.count);
  double seconds = seconds_now() - start, wanted = SECONDS_BETWEEN_TIMINGS / (seconds + 1e-9);
  runner->unreported_seconds += seconds * (double)(runner->steps_taken - runner->last_timed_step);
  runner->last_timed_step = runner->steps_taken;
  runner->next_timed_step =
      runner->steps_taken +
      (wanted < MOST_STEPS_BETWEEN_TIMINGS ? (uint64_t)wanted : MOST_STEPS_BETWEEN_TIMINGS);
  return ran;
}

bool run_plan(Runner *runner) {
  const Plan *plan = runner->plan;
  if (!runner->is_native_settled &&
      (runner->steps_taken == 1 || runner->unreported_seconds > SECONDS_BETWEEN_POLLS)) {
    runner->native = native_poll(plan, runner->unreported_seconds, &runner->is_native_settled);
    runner->unreported_seconds = 0;
    for (size_t i = 0; runner->native && i < plan->code.count; i++)
      step_prepare(runner, &runner->steps[i]);
  }
  bool suits_native =
      plan->chains > UNROLLED_CHAINS || runner->extents[LEVEL_CHAIN].chains == plan->chains;
  if (runner->native && suits_native) return run_natively(runner);
  if (!runner->is_native_settled && runner->steps_taken >= runner->next_timed_step)
    return run_timed(runner);
  return run_steps(runner, runner->steps, plan->code.count);
}
