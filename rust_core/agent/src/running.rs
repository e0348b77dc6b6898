//! `run` and `check`: reads every input before anything starts, and stops on a signal.

use std::{
    net::TcpListener,
    sync::{
        Arc, RwLock,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use backtrail_engine::{
    contract::{Origin, Recording},
    engine::Context,
    evidence::Knowledge,
    words,
};
use backtrail_io::{
    bridge::Address,
    live::{Live, Settings},
};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use crate::{
    arguments::Options,
    commentary::Commentary,
    control,
    dashcam::Dashcam,
    definitions::Definitions,
    http, knowledge,
    recorder::Recorder,
    records::{CLIPS, Records},
    retention,
    robot::{Robot, hex},
};

/// How soon a signal is noticed.
const WAIT: Duration = Duration::from_millis(250);
const STATUS_EVERY: Duration = Duration::from_secs(2);

struct Inputs {
    robot: Robot,
    bridge: Option<Address>,
    knowledge: Knowledge,
    doubt: Option<String>,
    cap_bytes: u64,
}

fn read(options: &Options) -> Result<Inputs, String> {
    let robot = Robot::load(&options.config)?;
    let name = &robot.config.name;
    let bridge = match (&options.bridge, &robot.config.bridge_url) {
        (Some(url), _) => Some(Address::parse(url)?),
        (None, Some(url)) => {
            Some(Address::parse(url).map_err(|cause| format!("{name}: `url` under [bridge]: {cause}"))?)
        }
        (None, None) if options.http.is_some() => None,
        (None, None) => {
            return Err(format!(
                "There is nothing to listen to. Pass --bridge ws://127.0.0.1:8765, or put `url` under [bridge] in {name}."
            ));
        }
    };
    let (cap_bytes, (knowledge, doubt)) = (retention::cap(&options.workspace)?, knowledge::load(options, &robot)?);
    Ok(Inputs { robot, bridge, knowledge, doubt, cap_bytes })
}

impl Inputs {
    fn summary(&self) -> String {
        let (config, knowledge) = (&self.robot.config, &self.knowledge);
        let baseline = match (&knowledge.baseline, &knowledge.model) {
            (Some(baseline), Some(_)) => format!("baseline {}", baseline.id),
            (Some(baseline), None) => format!("baseline {}, which is too thin to weigh leads", baseline.id),
            (None, _) => "no baseline, so leads rest on nearness and ids".into(),
        };
        let calibration = knowledge.calibration.as_ref().map(|found| format!(", calibration {}", found.id));
        let rules = words::count(config.rules.len(), "rule");
        format!("{}: {rules}, {baseline}{}", config.name, calibration.unwrap_or_default())
    }
}

pub fn check(options: &Options) -> Result<String, String> {
    let inputs = read(options)?;
    let doubt = inputs.doubt.as_ref().map(|doubt| format!("problem: {doubt}\n"));
    Ok(format!("{}\n{}", inputs.summary(), doubt.unwrap_or_default()))
}

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), String> {
    let thread = thread::Builder::new().name(name.into()).spawn(work);
    thread.map(drop).map_err(|cause| format!("No thread could be started: {cause}. Raise the limit on processes."))
}

pub fn run(options: &Options) -> Result<(), String> {
    let is_stopping = Arc::<AtomicBool>::default();
    // A limit on file size then fails one write, as a full disk does.
    let signals = [SIGTERM, SIGINT, SIGHUP].map(|signal| (signal, is_stopping.clone()));
    for (signal, flag) in signals.into_iter().chain([(SIGXFSZ, Arc::default())]) {
        signal_hook::flag::register(signal, flag).map_err(|cause| format!("Cannot handle signals: {cause}."))?;
    }
    let inputs = read(options)?;
    let summary = inputs.summary();
    let Inputs { robot, bridge, knowledge, doubt, cap_bytes } = inputs;
    let records = Records::open(&options.workspace)?;
    let socket = control::Socket::bind(&records.workspace)?;
    let listen = |address| {
        TcpListener::bind(address).map_err(|cause| {
            format!("Cannot listen on {address}: {cause}. Stop what does, or give --http another port.")
        })
    };
    let port = options.http.map(listen).transpose()?;
    records.recover();
    crate::c_runtime::release_memory();

    // Times since boot repeat from run to run, so ids are then made from this as well.
    let mut random = [0; 16];
    getrandom::fill(&mut random).map_err(|cause| format!("The system gives no random numbers: {cause}."))?;
    let source = options.bridge.clone().or_else(|| robot.config.bridge_url.clone()).unwrap_or("live".into());
    let run = Recording { path: source, format: "live".into(), fingerprint: hex(&random), ..Recording::default() };
    let origin =
        Origin { fingerprint: run.fingerprint.clone(), config_id: robot.stored.id.clone(), ..Origin::default() };
    let knowledge = Arc::new(RwLock::new(knowledge));
    let definitions = Definitions::new(&robot.definition_folders);
    let live = Live::start(Settings {
        config: robot.config.clone(),
        config_text: robot.stored.text.clone(),
        context: Context { recording: run.path.clone(), origin, knowledge, ..Context::default() },
        clips: records.workspace.join(CLIPS),
        bridge,
        complete: Box::new(move |channel| definitions.complete(channel)),
    })?;
    let dashcam = Arc::new(Dashcam::new(live, records));
    let named = (robot.config.identity.tenant_id.clone(), robot.stored);
    let mut recorder = Recorder::new(&dashcam, named, run, cap_bytes, doubt.into_iter().collect());
    recorder.take(Default::default(), false);

    let mut commentary = Commentary::start()?;
    socket.serve(dashcam.clone())?;
    if let Some(port) = port {
        port.local_addr().into_iter().for_each(|address| commentary.say(format!("http: {address}")));
        http::serve(port, dashcam.clone())?;
    }
    commentary.say(format!("workspace: {}", dashcam.records.workspace.display()));
    commentary.say(format!("config: {summary}"));

    let mut status_due = Instant::now() + STATUS_EVERY;
    let failure = loop {
        let is_last = is_stopping.load(Ordering::Relaxed);
        if is_last {
            dashcam.stop();
        }
        let updates = dashcam.live.updates(if is_last { Duration::ZERO } else { WAIT });
        let lines = commentary.lines(updates.incidents.iter().map(|(incident, _)| incident));
        let failure = recorder.take(updates, is_last);
        lines.into_iter().for_each(|line| commentary.say(line));
        if is_last {
            break failure;
        } else if Instant::now() >= status_due {
            commentary.tell_problems(&dashcam.status());
            status_due = Instant::now() + STATUS_EVERY;
        }
    };
    commentary.finish();
    failure.map_or(Ok(()), |failure| Err(format!("Stopped, and what was not on disk is lost. {failure}")))
}
