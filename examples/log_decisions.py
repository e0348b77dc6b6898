"""Logs a control loop's steps. With a sidecar's address they go there; without one they are printed.

python examples/log_decisions.py [http://127.0.0.1:8767]
"""

import itertools
import sys
import time

import backtrail

server = sys.argv[1] if len(sys.argv) > 1 else None

with backtrail.DecisionLog(server) as log:
    context = log.register_context("dock-1.4", model_hash="sha256:9f2c41d0", embodiment="amr", task_id="dock")

    distance_m = 0.1
    for index in itertools.count():
        began_ns = time.perf_counter_ns()
        speed = max(4 * distance_m, 0.25)  # the policy's fault: it never slows to a stop
        inference_us = (time.perf_counter_ns() - began_ns) // 1000
        step_id = log.log_step("dock-0001", index, context, inference_us, action=[speed, 0.0])

        time.sleep(0.02)
        distance_m -= speed * 0.02
        if distance_m <= 0:
            break

    print(f"Hit the dock at step {step_id}.")
    if server:
        log.report("collision", decision_id=step_id, note="hit the dock")
    else:
        for step in log.drain():
            print(f"{step.id} {step.index:2} {step.action[0]:.3f}")

print(f"Dropped: {log.dropped()}")
