/* A control loop that logs each step, and blames one of them for a collision.
 *
 *   packaging/build
 *   cc examples/log_decisions.c -Idist/include dist/lib/libbacktrail.a -lpthread -ldl -lm -o log_decisions
 *   ./log_decisions [http://127.0.0.1:8767]
 *
 * Start `backtrail serve`, or `backtrail-agent run --http 127.0.0.1:8767`, first. */
#include <backtrail.h>
#include <stdio.h>

static int fail(backtrail_log *log) {
  fprintf(stderr, "%s\n", backtrail_error());
  backtrail_close(log, 0);
  return 1;
}

int main(int argc, char **argv) {
  backtrail_options options = BACKTRAIL_OPTIONS_INIT;
  backtrail_step step = BACKTRAIL_STEP_INIT;
  backtrail_outcome outcome = BACKTRAIL_OUTCOME_INIT;
  backtrail_log *log;
  char blamed[BACKTRAIL_ID_SIZE];

  options.server = argc > 1 ? argv[1] : NULL;
  if (backtrail_open(&options, &log) != BACKTRAIL_OK) return fail(log);
  if (backtrail_register_context(log, "pick-2.3", "sha256:9f2c", "arm", "pick-can", &step.context) != BACKTRAIL_OK)
    return fail(log);

  step.episode = "episode-1";
  for (step.index = 0; step.index < 100; step.index++) {
    const bool lunges = step.index == 60;
    const double action[] = {lunges ? 0.9 : 0.1, -0.4};
    step.action = action;
    step.action_count = 2;
    step.inference_us = 180;
    step.confidence = lunges ? 0.2 : 0.95;
    step.has_confidence = true;
    if (backtrail_log_step(log, &step, lunges ? blamed : NULL) != BACKTRAIL_OK) return fail(log);
  }

  outcome.kind = "collision";
  outcome.decision_id = blamed;
  outcome.note = "hit the shelf";
  if (backtrail_report(log, &outcome) != BACKTRAIL_OK) return fail(log);
  if (backtrail_close(log, 10000) != BACKTRAIL_OK) return fail(NULL);
  printf("Reported a collision that followed from step %s.\n", blamed);
  return 0;
}
