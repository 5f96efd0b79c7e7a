#include "runtime/schedule/worker.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

/* Long batches keep the lanes full. Short ones keep progress and checkpoints fresh. */
static const double BATCH_SECONDS = 0.3;
enum { BATCH_ROWS = 1 << 15, BATCH_WORDS = 1 << 18, BATCH_GROWTH = 32, BATCH_REFILLS = 4 };

typedef struct {
  const Shift *shift;
  void *state; /* the job's */
  Word *rows;
  size_t capacity;
} Worker;

double clock_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool fail_for_memory(const Experiment *experiment, Diagnostics *errors) {
  return fail(errors, experiment->origin, "there is not enough memory to run this experiment");
}

static bool run_batch(Worker *worker, Batch *batch) {
  const Job *job = worker->shift->job;
  if (!worker->state) worker->state = job->worker_new(job->context);
  if (batch->count > worker->capacity) {
    free(worker->rows);
    worker->rows = malloc(batch->count * worker->shift->blocking->width * sizeof(Word));
    worker->capacity = worker->rows ? batch->count : 0;
  }
  batch->rows = worker->rows;
  batch->failed = batch->first;
  batch->interrupted = worker->shift->interrupted;
  if (!worker->state || !worker->rows) return fail_for_memory(job->experiment, batch->errors);
  return job->run(worker->state, batch);
}

static void worker_free(Worker *worker) {
  if (worker->state) worker->shift->job->worker_free(worker->state);
  free(worker->rows);
}

static bool fill_order(Worker *worker, Order order) {
  const Desk *desk = &worker->shift->desk;
  Arena arena = {0};
  Diagnostics errors = {.arena = &arena};
  Batch batch = {
      .first = order.first, .count = order.count, .errors = &errors, .needed = desk->needed};
  Part *part = NULL;
  if (run_batch(worker, &batch)) {
    part = part_of_rows(worker->shift->blocking, &batch, order.wants_rows);
    if (!part) fail_for_memory(worker->shift->job->experiment, &errors);
  }
  /* An earlier replicate may fail too, at a later step. */
  while (errors.list.count) {
    desk->report_failure(desk->self, batch.failed, &errors);
    errors.list.count = 0;
    batch.count = (size_t)(batch.failed - batch.first);
    if (batch.count) run_batch(worker, &batch);
  }
  arena_free(&arena);
  if (!part) return false;
  desk->deliver(desk->self, part);
  return true;
}

static size_t next_wanted(const Shift *shift, size_t count, double seconds) {
  size_t lanes = shift->job->lanes;
  double wanted = (double)count * fmin(BATCH_GROWTH, BATCH_SECONDS / (seconds + 1e-9));
  wanted = fmax(wanted, lanes > 1 ? (double)(BATCH_REFILLS * lanes) : 1);
  wanted = fmin(wanted, fmin(BATCH_ROWS, BATCH_WORDS / (double)shift->blocking->width));
  return (size_t)fmax(wanted, (double)lanes);
}

static void work(Shift *shift) {
  Worker worker = {.shift = shift};
  uselocale(shift->locale);
  for (size_t wanted = shift->job->lanes;;) {
    Order order = shift->desk.claim(shift->desk.self, wanted);
    double began = clock_seconds();
    if (!order.count) break;
    if (fill_order(&worker, order))
      wanted = next_wanted(shift, order.count, clock_seconds() - began);
  }
  worker_free(&worker);
  atomic_fetch_sub(&shift->busy, 1);
}

typedef struct {
  Shift *shift;
  cpu_set_t cores; /* that the caller may use; none if that is not known */
} Crew;

static void *join_crew(void *argument) {
  Crew *crew = argument;
  if (CPU_COUNT(&crew->cores)) sched_setaffinity(0, sizeof crew->cores, &crew->cores);
  work(crew->shift);
  return NULL;
}

/* Left to itself, a new thread may share the caller's core for some milliseconds. So it starts on
 * another, and is then free to move. */
static bool start_thread(pthread_t *id, Crew *crew) {
  cpu_set_t others = crew->cores;
  int here = sched_getcpu();
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  if (here >= 0) CPU_CLR((size_t)here, &others);
  if (CPU_COUNT(&others)) pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
  bool has_started = pthread_create(id, &attributes, join_crew, crew) == 0;
  pthread_attr_destroy(&attributes);
  return has_started;
}

void shift_run(Shift *shift, size_t threads, void (*attend)(Shift *shift, void *context),
               void *context) {
  size_t wanted = attend ? threads : threads - 1, started = 0;
  pthread_t *ids = calloc(threads, sizeof *ids);
  Crew crew = {.shift = shift};
  if (wanted && sched_getaffinity(0, sizeof crew.cores, &crew.cores) != 0) CPU_ZERO(&crew.cores);
  shift->locale = uselocale((locale_t)0);
  atomic_store(&shift->busy, threads);
  /* If the system refuses a thread, the others do its share. */
  while (ids && started < wanted && start_thread(&ids[started], &crew)) started++;
  atomic_fetch_sub(&shift->busy, wanted - started);
  if (attend)
    attend(shift, context);
  else
    work(shift);
  for (size_t i = 0; i < started; i++) pthread_join(ids[i], NULL);
  free(ids);
}

void replay_failure(const Shift *shift, int64_t replicate, Diagnostics *errors) {
  const _Atomic int64_t needed = INT64_MAX;
  Worker worker = {.shift = shift};
  run_batch(&worker, &(Batch){.first = replicate, .count = 1, .errors = errors, .needed = &needed});
  worker_free(&worker);
}
