//! The command line.

use std::{
    env,
    net::SocketAddr,
    path::{self, Path, PathBuf},
};

use backtrail_engine::words;
use lexopt::{Arg, Parser, ValueExt as _};

use crate::records;

pub const HELP: &str = "\
Keeps the last minute beside a robot's Foxglove bridge, and writes a clip for each incident.

usage: backtrail-agent [run]  [--config F] [--bridge URL] [--baseline F] [--calibration F] [--http HOST:PORT]
       backtrail-agent check  [the flags of run]      read the files and flags, and start nothing
       backtrail-agent save   [--label TEXT] [--json] ask the running agent for a clip now
       backtrail-agent status [--json]                each topic's rate, age and problems

  --workspace DIR   where clips go; else BACKTRAIL_WORKSPACE, else .backtrail. Where no agent has
                    run in .backtrail, save and status use /var/lib/backtrail
  --config F        default: robot.toml
  --bridge URL      replaces `url` under [bridge], such as ws://127.0.0.1:8765
  --baseline F      a file from `backtrail baseline --out`
  --calibration F   a file from `backtrail calibrate --out`
  --http HOST:PORT  take a decision log's steps at this loopback address, such as 127.0.0.1:8767
  --version
";
/// The Debian package's.
const SERVICE_WORKSPACE: &str = "/var/lib/backtrail";
const RUN_FLAGS: &[&str] = &["workspace", "config", "bridge", "baseline", "calibration", "http"];
/// The flags of `backtrail serve` that only it has.
const SIDECAR_FLAGS: &[&str] = &["ros2", "rerun", "grpc", "foxglove", "token-file", "tls-", "allow-"];
const COMMANDS: [(&str, &[&str]); 4] = [
    ("run", RUN_FLAGS),
    ("check", RUN_FLAGS),
    ("save", &["workspace", "label", "json"]),
    ("status", &["workspace", "json"]),
];

#[derive(Default)]
pub struct Options {
    pub workspace: PathBuf,
    pub config: PathBuf,
    pub bridge: Option<String>,
    pub baseline: Option<PathBuf>,
    pub calibration: Option<PathBuf>,
    pub http: Option<SocketAddr>,
}

pub enum Command {
    Help,
    Version,
    Run(Options),
    Check(Options),
    Save { workspace: PathBuf, label: String, as_json: bool },
    Status { workspace: PathBuf, as_json: bool },
}

pub fn parse() -> Result<Command, String> {
    read(Parser::from_env()).map_err(|cause| format!("{cause}. See `backtrail-agent --help`."))
}

fn read(mut parser: Parser) -> Result<Command, lexopt::Error> {
    let mut options = Options { config: "robot.toml".into(), ..Options::default() };
    let mut workspace = env::var_os("BACKTRAIL_WORKSPACE").filter(|given| !given.is_empty()).map(PathBuf::from);
    let (mut command, mut flags, mut label, mut as_json) = (None, Vec::new(), String::new(), false);
    while let Some(argument) = parser.next()? {
        if let Arg::Long(flag) = argument {
            flags.push(flag.to_owned());
        }
        let file = |parser: &mut Parser| parser.value().map(|given| (given != "none").then(|| given.into()));
        match argument {
            Arg::Short('h') | Arg::Long("help") => return Ok(Command::Help),
            Arg::Short('V') | Arg::Long("version") => return Ok(Command::Version),
            Arg::Long("workspace") => workspace = Some(parser.value()?.into()),
            Arg::Long("config") => options.config = parser.value()?.into(),
            Arg::Long("bridge") => options.bridge = Some(parser.value()?.string()?),
            Arg::Long("baseline") => options.baseline = file(&mut parser)?,
            Arg::Long("calibration") => options.calibration = file(&mut parser)?,
            Arg::Long("http") => options.http = Some(loopback(&parser.value()?.string()?)?),
            Arg::Long("label") => label = parser.value()?.to_string_lossy().into_owned(),
            Arg::Long("json") => as_json = true,
            Arg::Long(flag) if SIDECAR_FLAGS.iter().any(|known| flag.starts_with(known)) => {
                return Err(format!("Only `backtrail serve` takes --{flag}. Leave it out, or run that").into());
            }
            Arg::Value(word) if command.is_none() && word == "help" => return Ok(Command::Help),
            Arg::Value(word) if command.is_none() => command = Some(word.string()?),
            other => return Err(other.unexpected()),
        }
    }
    let is_run = |flag: &String| RUN_FLAGS.contains(&flag.as_str());
    let word = match command {
        Some(word) if word == "serve" => return Err("The agent's command for that is run".into()),
        Some(word) => word,
        None if !flags.is_empty() && flags.iter().all(is_run) => "run".into(),
        None => return Err("Give a command: run, check, save or status".into()),
    };
    let Some(&(command, known)) = COMMANDS.iter().find(|(name, _)| *name == word) else {
        let nearest = words::nearest(&word, COMMANDS.map(|(name, _)| name)).unwrap_or_default();
        return Err(format!("There is no command {}. The nearest is {nearest}", words::quoted(&word)).into());
    };
    if let Some(flag) = flags.iter().find(|flag| !known.contains(&flag.as_str())) {
        return Err(format!("{command} takes no --{flag}").into());
    }
    let has_run = |folder: &str| Path::new(folder).join(records::FOLDER).try_exists().unwrap_or(true);
    let asks_service = matches!(command, "save" | "status") && !has_run(".backtrail") && has_run(SERVICE_WORKSPACE);
    let workspace = workspace.unwrap_or_else(|| if asks_service { SERVICE_WORKSPACE } else { ".backtrail" }.into());
    let workspace = path::absolute(&workspace).map_err(|cause| format!("{workspace:?} is no workspace: {cause}"))?;
    Ok(match command {
        "run" => Command::Run(Options { workspace, ..options }),
        "check" => Command::Check(Options { workspace, ..options }),
        "save" => Command::Save { workspace, label, as_json },
        _ => Command::Status { workspace, as_json },
    })
}

/// The agent has no TLS, so it listens only to its own computer.
fn loopback(given: &str) -> Result<SocketAddr, String> {
    let address = given.replacen("localhost:", "127.0.0.1:", 1).parse::<SocketAddr>().ok();
    address.filter(|address| address.ip().is_loopback()).ok_or_else(|| {
        let given = words::quoted(given);
        format!("--http is {given}. Give a loopback address such as 127.0.0.1:8767; only a sidecar takes any other")
    })
}
