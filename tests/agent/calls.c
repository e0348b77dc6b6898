/* Run with the address of an agent, and one where nobody listens. */
#define _POSIX_C_SOURCE 200809L
#include <assert.h>
#include <backtrail.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FAILS(call, result, words) assert((call) == (result) && strstr(backtrail_error(), (words)))
#define INVALID(call, words) FAILS(call, BACKTRAIL_INVALID, words)

int main(int argc, char **argv) {
  backtrail_options options = BACKTRAIL_OPTIONS_INIT;
  backtrail_step step = BACKTRAIL_STEP_INIT, bad;
  backtrail_outcome outcome = BACKTRAIL_OUTCOME_INIT;
  backtrail_log *log;
  const char *const pointers[] = {"a.png", "\xc3\xbc.png"};
  const double action[3] = {0};
  char id[BACKTRAIL_ID_SIZE];
  int status, count;

  assert(argc == 3 && !*backtrail_error());
  options.server = "ftp://127.0.0.1";
  INVALID(backtrail_open(&options, &log), "not a sidecar's address");
  assert(log == NULL && backtrail_close(log, 0) == BACKTRAIL_OK && backtrail_dropped(log) == 0);
  INVALID(backtrail_log_step(log, &step, id), "`log` is NULL");

  options.server = argv[1];
  options.max_action = 2;
  assert(backtrail_open(&options, &log) == BACKTRAIL_OK);
  INVALID(backtrail_log_step(log, &step, id), "not a context");
  assert(backtrail_register_context(log, "p", NULL, NULL, NULL, &step.context) == BACKTRAIL_OK);
  INVALID(backtrail_log_step(log, NULL, id), "`step` is NULL");
  bad = step, bad.size = 0;
  INVALID(backtrail_log_step(log, &bad, id), "_INIT");
  bad = step, bad.episode = "\xff";
  INVALID(backtrail_log_step(log, &bad, id), "`episode` is not UTF-8");
  bad = step, bad.action_count = 3;
  INVALID(backtrail_log_step(log, &bad, id), "`action` is NULL");
  bad.action = action;
  INVALID(backtrail_log_step(log, &bad, id), "the limit is 2");
  bad.action_count = (size_t)-1;
  INVALID(backtrail_log_step(log, &bad, id), "more than memory holds");
  bad = step, bad.pointers = pointers, bad.pointer_count = 17;
  INVALID(backtrail_log_step(log, &bad, id), "the limit is 16");
  bad = step, bad.confidence = 2, bad.has_confidence = true;
  INVALID(backtrail_log_step(log, &bad, id), "from 0 to 1");
  INVALID(backtrail_report(log, &outcome), "no kind");
  assert(!*id);

  if (fork() == 0) _exit(backtrail_log_step(log, &step, id));
  assert(wait(&status) > 0 && WEXITSTATUS(status) == BACKTRAIL_FORKED);

  step.pointers = pointers, step.pointer_count = 2, step.inference_us = 7;
  step.time_ns = time(NULL) * (int64_t)1000000000 - 1000000000, step.has_time = true;
  assert(backtrail_log_step(log, &step, id) == BACKTRAIL_OK && strlen(id) == 32);
  outcome.kind = "estop", outcome.decision_id = id, outcome.time_ns = step.time_ns + 1000, outcome.has_time = true;
  assert(backtrail_report(log, &outcome) == BACKTRAIL_OK && backtrail_flush(log, 50000) == BACKTRAIL_OK);
  outcome.time_ns *= 2;
  assert(backtrail_report(log, &outcome) == BACKTRAIL_OK);
  FAILS(backtrail_flush(log, 50000), BACKTRAIL_REFUSED, "ahead of the robot's clock");
  assert(backtrail_dropped(log) == 1 && backtrail_close(log, 0) == BACKTRAIL_OK);

  options.server = argv[2];
  options.capacity = 4;
  assert(backtrail_open(&options, &log) == BACKTRAIL_OK);
  assert(backtrail_register_context(log, "p", NULL, NULL, NULL, &step.context) == BACKTRAIL_OK);
  for (count = 0; count < 2000; count++) assert(backtrail_log_step(log, &step, NULL) == BACKTRAIL_OK);
  assert(backtrail_dropped(log) > 0);
  FAILS(backtrail_close(log, 10), BACKTRAIL_UNDELIVERED, "have not reached");
  return 0;
}
