//! Logs a control loop's steps. With a sidecar's address they go there; without one they are printed.
//!
//!     cargo run -p backtrail-io --example log_decisions -- [http://127.0.0.1:8767]

use std::{env, process::ExitCode, thread, time::Duration, time::Instant};

use backtrail_io::decision_log::{Decision, DecisionLog, Error, Options, Outcome, Step};

fn drive(server: Option<&str>) -> Result<Vec<Step>, Error> {
    let log = DecisionLog::new(Options::default().server(server))?;
    let context = log.register_context("dock-1.4", "sha256:9f2c41d0", "amr", "dock")?;

    let mut distance_m = 0.1_f64;
    for index in 0.. {
        let began = Instant::now();
        let speed = (4.0 * distance_m).max(0.25); // the policy's fault: it never slows to a stop
        let inference_us = began.elapsed().as_micros() as u64;
        let id = log.log_step(Decision::new("dock-0001", index, context, inference_us).action(&[speed, 0.0]))?;

        thread::sleep(Duration::from_millis(20));
        distance_m -= speed * 0.02;
        if distance_m <= 0.0 {
            if server.is_some() {
                log.report(Outcome::new("collision").decision_id(id.as_str()).note("hit the dock"))?;
            }
            println!("Hit the dock at step {id}.");
            break;
        }
    }
    log.close(Duration::from_secs(5))?;
    println!("Dropped: {}", log.dropped());
    if server.is_some() { Ok(Vec::new()) } else { log.drain() }
}

fn main() -> ExitCode {
    match drive(env::args().nth(1).as_deref()) {
        Ok(steps) => {
            steps.iter().for_each(|step| println!("{} {:2} {:.3?}", step.id, step.index, step.action));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

#[test]
fn the_example_logs_each_step_up_to_the_dock() {
    // Six steps that each close 8% of the gap leave 6.06 cm, which takes 13 more at 5 mm.
    let steps = drive(None).unwrap();
    assert_eq!(steps.iter().map(|step| step.index).collect::<Vec<_>>(), Vec::from_iter(0..19));
    assert_eq!(steps[18].action, [0.25, 0.0]);
}
