/* Backtrail's decision log. A control loop logs each step and gets its id; a background thread takes the steps to a
 * sidecar or an agent. docs/decision-log.md has the limits, and what happens when nobody is listening.
 *
 * Text is UTF-8, ends with a zero, and is copied before the call returns. NULL stands for empty text.
 * Any number of threads may share a log. A struct begins with its size, so that later releases can add to its end:
 * start each from its _INIT. */
#ifndef BACKTRAIL_H
#define BACKTRAIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Holds any step's id with its zero. */
#define BACKTRAIL_ID_SIZE 65

/* After anything but BACKTRAIL_OK, backtrail_error() says why. Later releases may add to these. */
typedef int backtrail_result;
enum {
  BACKTRAIL_OK = 0,
  BACKTRAIL_INVALID = 1,     /* An argument is unusable or past a limit. Nothing was logged. */
  BACKTRAIL_FORKED = 2,      /* The log's sender stayed in the parent process. Open a new log. */
  BACKTRAIL_UNDELIVERED = 3, /* The time ran out before everything was acknowledged. */
  BACKTRAIL_REFUSED = 4      /* The sidecar would not take some of what it was sent. */
};

typedef struct backtrail_log backtrail_log;

/* NULL or zero is the default. */
typedef struct backtrail_options {
  size_t size;
  const char *server;       /* http://127.0.0.1:8767 */
  const char *token;        /* the environment's BACKTRAIL_TOKEN */
  const char *ca_file;      /* for https; the public authorities */
  size_t capacity;          /* steps that can wait; 8,192 */
  size_t max_action;        /* numbers in one action; 64 */
  size_t max_pointer_bytes; /* bytes in one step's pointers together; 512 */
} backtrail_options;
#define BACKTRAIL_OPTIONS_INIT {sizeof(backtrail_options), NULL, NULL, NULL, 0, 0, 0}

typedef struct backtrail_step {
  size_t size;
  const char *episode;
  uint64_t index;
  uint64_t context; /* from backtrail_register_context */
  uint64_t inference_us;
  const double *action;
  size_t action_count;
  const char *const *pointers; /* where large payloads are, such as an image's path */
  size_t pointer_count;
  double confidence; /* the policy's own, from 0 to 1; read only with has_confidence */
  int64_t time_ns;   /* on the robot's clock; read only with has_time, and else this computer's Unix time */
  bool has_confidence;
  bool has_time;
} backtrail_step;
#define BACKTRAIL_STEP_INIT {sizeof(backtrail_step), NULL, 0, 0, 0, NULL, 0, NULL, 0, 0.0, 0, false, false}

typedef struct backtrail_outcome {
  size_t size;
  const char *kind;        /* collision, e_stop, task_success, or a failure's name of your own */
  const char *decision_id; /* the id of the step that led to it, which makes the binding explicit */
  const char *note;
  int64_t time_ns; /* as in a step */
  bool has_time;
} backtrail_outcome;
#define BACKTRAIL_OUTCOME_INIT {sizeof(backtrail_outcome), NULL, NULL, NULL, 0, false}

/* Takes all the queue's memory and starts the sender. Nobody need be listening yet. `options` may be NULL. */
backtrail_result backtrail_open(const backtrail_options *options, backtrail_log **log);

/* Keeps the names that rarely change. It locks and allocates, so call it outside the control loop. */
backtrail_result backtrail_register_context(backtrail_log *log, const char *policy_version, const char *model_hash,
                                            const char *embodiment, const char *task_id, uint64_t *context);

/* Never blocks or allocates. A full queue is no error: the step is dropped and counted, and still has an id.
 * `id` is NULL, or has room for BACKTRAIL_ID_SIZE bytes. */
backtrail_result backtrail_log_step(backtrail_log *log, const backtrail_step *step, char *id);

/* Sends an outcome after the steps logged so far. It locks and allocates, and does not wait for the sidecar. */
backtrail_result backtrail_report(backtrail_log *log, const backtrail_outcome *outcome);

/* How many steps and outcomes were lost, to a full queue or to the sidecar's refusal. */
uint64_t backtrail_dropped(backtrail_log *log);

/* Waits until everything logged and reported so far is acknowledged. With no time to wait, it tells what holds the
 * sender up. */
backtrail_result backtrail_flush(backtrail_log *log, uint32_t timeout_ms);

/* Flushes, and frees the log whatever the result. No other thread may be using it. `log` may be NULL. */
backtrail_result backtrail_close(backtrail_log *log, uint32_t timeout_ms);

/* Why this thread's last failed call failed, and the way out. It lasts until this thread's next failure. */
const char *backtrail_error(void);

#ifdef __cplusplus
}
#endif

#endif
