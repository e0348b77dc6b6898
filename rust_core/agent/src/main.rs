//! `backtrail-agent`: the dashcam with no Python. It leaves clips and records in a workspace, for any sidecar to pick up.

mod arguments;
mod c_runtime;
mod clients;
mod commentary;
mod control;
mod dashcam;
mod definitions;
mod http;
mod knowledge;
mod recorder;
mod records;
mod retention;
mod robot;
mod running;
mod status_text;
mod typed_text;

use std::{
    io::{self, Write as _},
    process::ExitCode,
};

use arguments::Command;
use backtrail_engine::{
    contract::{GetStatusResponse, Incident},
    json,
};
use prost::Message;

fn main() -> ExitCode {
    c_runtime::prepare();
    match arguments::parse().and_then(execute) {
        Ok(text) => {
            io::stdout().write_all(text.as_bytes()).ok();
            ExitCode::SUCCESS
        }
        Err(problem) => {
            writeln!(io::stderr(), "backtrail-agent: {problem}").ok();
            ExitCode::from(2)
        }
    }
}

/// What to print, or the place, the cause and the way out.
fn execute(command: Command) -> Result<String, String> {
    match command {
        Command::Help => Ok(arguments::HELP.into()),
        Command::Version => Ok(format!("backtrail-agent {}\n", env!("CARGO_PKG_VERSION"))),
        Command::Run(options) => running::run(&options).map(|()| String::new()),
        Command::Check(options) => running::check(&options),
        Command::Save { workspace, label, as_json } => {
            let incident: Incident = control::save(&workspace, &label)?;
            let clip = workspace.join(records::CLIPS).join(format!("{}.mcap", incident.id));
            let words =
                format!("Saved {}. Its clip is {} once the post-roll has passed.\n", incident.id, clip.display());
            Ok(if as_json { json_line("Incident", &incident) } else { words })
        }
        Command::Status { workspace, as_json } => {
            let status: GetStatusResponse = control::status(&workspace)?;
            Ok(if as_json { json_line("GetStatusResponse", &status) } else { status_text::page(&status) })
        }
    }
}

fn json_line(name: &str, message: &impl Message) -> String {
    json::line(&format!("backtrail.v1.{name}"), &message.encode_to_vec()).unwrap_or_default() + "\n"
}
