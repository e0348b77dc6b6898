//! Joins a recording's channels to what the config wants from them.

use std::{
    hash::{DefaultHasher, Hasher},
    sync::Arc,
};

use crate::{
    attribution::Track,
    config::Config,
    contract::{Finding, FindingKind, Role, Severity},
    decode::{Column, Kind, Layout, Malformed, Plan, Scalars, Undecodable, Values},
    glossary::Glossary,
    message::{Channel, Message},
    path::{Path, Step},
    rules::{
        fields::{Field, Use, WantedTopic},
        selection::Walk,
    },
    words,
};

/// JSON has no fixed type, so optional fields are looked for in this many messages.
const LEARNING_MESSAGES: u64 = 100;

/// The column that stands in for the fields of a decision that cannot be decoded.
pub const PAYLOAD_COLUMN: &str = "payload";

/// What rules know about one topic: the wanted fields of its last two messages.
pub struct Latest {
    pub name: String,
    /// For each wanted field, the path that was found and whether it is a boolean.
    pub paths: Vec<Option<(Path, bool)>>,
    pub values: Vec<Values>,
    pub previous: Vec<Values>,
    scratch: Vec<Values>,
    pub decoded: u64,
    pub glossary: Arc<Glossary>,
    /// What `silent` counts from: none before the first message, and while the source is lost.
    pub seen_ns: Option<i64>,
    /// The time of its last message on this clock.
    pub last_ns: Option<i64>,
}

impl Latest {
    pub fn new(wanted: &WantedTopic) -> Self {
        let buffer = |field: &Field| {
            let mut values = Values::default();
            values.bytes = (field.usage == Use::Bytes).then(Vec::new);
            values
        };
        let empty = || wanted.fields.iter().map(buffer).collect();
        let (name, paths) = (wanted.name.clone(), vec![None; wanted.fields.len()]);
        Self {
            name,
            paths,
            values: empty(),
            previous: empty(),
            scratch: empty(),
            decoded: 0,
            glossary: wanted.glossary.clone(),
            seen_ns: None,
            last_ns: None,
        }
    }
}

/// Reads one channel of a topic that the config names.
pub struct Reader {
    pub topic: usize,
    channel: Channel,
    layout: Result<Layout, Undecodable>,
    paths: Vec<Result<Path, String>>,
    plan: Option<Plan>,
    /// The slots that have filters or nested lists.
    narrowed: Vec<usize>,
    walk: Walk,
    /// An index into the tracks, and its decoder; none for an undecodable channel, or a track of features alone.
    scalars: Vec<(usize, Option<Scalars>)>,
    learning: bool,
    messages: u64,
    pub malformed: u64,
}

impl Reader {
    pub fn new(channel: &Channel, topic: usize, config: &Config, latest: &mut Latest, tracks: &mut [Track]) -> Self {
        let layout = Layout::new(channel);
        latest.name.clone_from(&channel.topic);
        let WantedTopic { fields, glossary, .. } = &config.wanted.topics[topic];
        let mut stated = layout.as_ref().map(Layout::names).unwrap_or_default();
        stated.retain(|(field, _)| glossary.names(field).is_none());
        latest.glossary = glossary.clone();
        if !stated.is_empty() {
            Arc::make_mut(&mut latest.glossary).names.extend(stated);
        }
        for track in tracks.iter_mut().filter(|track| track.topic == topic) {
            track.history.glossary = latest.glossary.clone();
        }
        let mut reader = Self {
            topic,
            channel: channel.clone(),
            learning: layout.as_ref().is_ok_and(Layout::is_open),
            layout,
            paths: vec![Err(String::new()); latest.paths.len()],
            plan: None,
            narrowed: (0..fields.len()).filter(|&slot| !fields[slot].selection.is_plain()).collect(),
            walk: Walk::default(),
            scalars: Vec::new(),
            messages: 0,
            malformed: 0,
        };
        reader.resolve(config, latest);
        reader.compile(config, tracks);
        reader
    }

    /// Returns whether a field was found that had not been.
    fn resolve(&mut self, config: &Config, latest: &mut Latest) -> bool {
        let layout = match &self.layout {
            Ok(layout) => layout,
            Err(why) => {
                // Its type may be a boolean that is false, so a rule without `when` must stay undecided.
                let unknown = may_be_a_flag(&self.channel, why).then(|| (Path::default(), true));
                latest.paths.iter_mut().for_each(|path| *path = path.take().or(unknown.clone()));
                return false;
            }
        };
        let mut found = false;
        for (slot, field) in config.wanted.topics[self.topic].fields.iter().enumerate() {
            if self.paths[slot].is_err() {
                self.paths[slot] = field.resolve(layout);
                if let Ok(path) = &self.paths[slot] {
                    latest.paths[slot] = Some((path.clone(), matches!(layout.kind(path), Ok(Kind::Bool))));
                    found = true;
                }
            }
        }
        found
    }

    fn compile(&mut self, config: &Config, tracks: &mut [Track]) {
        let absent = Path(vec![Step::Field(String::new())]);
        let paths: Vec<_> = self.paths.iter().map(|path| path.as_ref().unwrap_or(&absent).clone()).collect();
        let layout = self.layout.as_ref().ok();
        self.plan = layout.filter(|_| self.paths.iter().any(Result::is_ok)).map(|layout| layout.plan(&paths));
        self.scalars.clear();
        for (index, track) in tracks.iter_mut().enumerate().filter(|(_, track)| track.topic == self.topic) {
            let up_to_each =
                |path: &Path| Path(path.0.iter().take_while(|step| **step != Step::Each).cloned().collect());
            let read = track.slots.iter().filter_map(|&slot| self.paths[slot].as_ref().ok());
            let stream = track.stream.map(|index| &config.streams[index]);
            let only: Vec<_> = stream.iter().flat_map(|stream| &stream.fields).chain(read).map(up_to_each).collect();
            let features = stream.map_or(&[][..], |stream| &stream.features);
            match layout {
                _ if !features.is_empty() && (only.is_empty() || layout.is_none()) => {
                    track.adopt(&[], features);
                    track.history.is_sparse = true;
                    self.scalars.push((index, None));
                }
                Some(_) if track.role == Role::Outcome && only.is_empty() => {}
                Some(layout) => self.scalars.push((index, Some(layout.scalars(&only)))),
                None if track.role == Role::Decision => self.scalars.push((index, None)),
                None => {}
            }
            track.writer = None;
        }
    }

    pub fn read(
        &mut self,
        message: &Message,
        config: &Config,
        latest: &mut Latest,
        tracks: &mut [Track],
    ) -> Result<(), Malformed> {
        self.messages += 1;
        (latest.seen_ns, latest.last_ns) = (latest.seen_ns.max(Some(message.time_ns)), Some(message.time_ns));
        if self.learning {
            self.learn(message.data, config, latest, tracks);
        }
        let result = self.decode(message, config, latest, tracks);
        self.malformed += u64::from(result.is_err());
        result
    }

    #[cold]
    fn learn(&mut self, data: &[u8], config: &Config, latest: &mut Latest, tracks: &mut [Track]) {
        if let Ok(layout) = &mut self.layout {
            layout.learn(data);
        }
        if self.resolve(config, latest) {
            self.compile(config, tracks);
        }
        let mut fields = config.wanted.topics[self.topic].fields.iter().zip(&self.paths);
        self.learning =
            fields.any(|(field, path)| path.is_err() && (!field.optional || self.messages < LEARNING_MESSAGES));
    }

    fn decode(
        &mut self,
        message: &Message,
        config: &Config,
        latest: &mut Latest,
        tracks: &mut [Track],
    ) -> Result<(), Malformed> {
        if let Some(plan) = &mut self.plan {
            plan.read(message.data, &mut latest.scratch)?;
            for &slot in &self.narrowed {
                let selection = &config.wanted.topics[self.topic].fields[slot].selection;
                selection.apply(slot, &mut latest.scratch, &latest.values[slot], &mut self.walk);
            }
            std::mem::swap(&mut latest.previous, &mut latest.scratch);
            std::mem::swap(&mut latest.values, &mut latest.previous);
        } else {
            // The topic may have changed its type, and what the old one said no longer holds.
            latest.values.iter_mut().chain(&mut latest.previous).for_each(|values| values.clear());
        }
        latest.decoded += 1;
        for (index, scalars) in &mut self.scalars {
            let track = &mut tracks[*index];
            let features = || track.stream.map_or(&[][..], |index| &config.streams[index].features);
            let is_known = track.writer == Some(message.channel);
            let Some(scalars) = scalars else {
                if features().is_empty() {
                    let payload = [Column { path: Path::default(), name: PAYLOAD_COLUMN.into(), kind: Kind::Text }];
                    if !is_known {
                        track.adopt(&payload, &[]);
                    }
                    let mut hasher = DefaultHasher::new();
                    hasher.write(message.data);
                    track.take(message.time_ns, &[(hasher.finish() >> 12) as f64]);
                }
                track.writer = Some(message.channel);
                continue;
            };
            let features = features();
            let values = scalars.read(message.data, &mut track.history.labels)?;
            if is_known && values.len() == track.decoded {
                track.take(message.time_ns, values);
            } else {
                let values = values.to_vec();
                track.adopt(scalars.columns(), features);
                track.history.is_sparse = self.layout.as_ref().is_ok_and(Layout::is_open);
                track.take(message.time_ns, &values);
                track.writer = Some(message.channel);
            }
        }
        Ok(())
    }

    /// The tracks that its messages go into.
    pub fn tracks(&self) -> impl Iterator<Item = usize> {
        self.scalars.iter().map(|(track, _)| *track)
    }

    /// Whether [`Self::problems`] already holds an error that more messages cannot mend.
    pub fn is_settled(&self) -> bool {
        !self.learning
    }

    /// What keeps the config from being applied to this channel.
    pub fn problems(&self, config: &Config) -> Vec<Finding> {
        let topic = &self.channel.topic;
        let mut findings = Vec::new();
        let mut add = |kind, severity, text| findings.push(Finding::new(kind, severity, topic, text));
        let fields = &config.wanted.topics[self.topic].fields;
        let ruled =
            config.rules.iter().flat_map(|rule| rule.condition.fields()).filter(|field| field.topic == self.topic);
        let ruled: Vec<_> = ruled.map(|field| &fields[field.slot]).collect();
        let named_type = !self.channel.schema_name.is_empty();
        let all_malformed = self.malformed == self.messages;
        match &self.layout {
            Err(_) if self.messages == 0 || ruled.is_empty() => {}

            Err(why)
                if ruled.iter().all(|field| field.usage == Use::OnlyBool) && !may_be_a_flag(&self.channel, why) =>
            {
                let text = format!("{topic} cannot be decoded, so its rule fires on every message.");
                add(FindingKind::Rule, Severity::Warning, text);
            }
            Err(why) => {
                let text =
                    format!("{} line {}: a rule reads {}", config.name, ruled[0].line, explain(&self.channel, why));
                add(FindingKind::Undecoded, Severity::Error, text);
            }
            Ok(layout) if layout.is_open() && all_malformed => {}
            Ok(_) => {
                let of_type = if named_type { format!(" ({})", self.channel.schema_name) } else { String::new() };
                for (field, path) in fields.iter().zip(&self.paths).filter(|(field, _)| !field.optional) {
                    if let Err(problem) = path {
                        let text = format!("{} line {}: {topic}{of_type} {problem}", config.name, field.line);
                        add(FindingKind::MissingField, Severity::Error, text);
                    }
                }
            }
        }
        if self.malformed > 0 {
            let text = format!(
                "{topic}: {} of {} do not fit the type {} and were left out. If all do not, the definition is not the one that was recorded.",
                self.malformed,
                words::count(self.messages as usize, "message"),
                if named_type { &self.channel.schema_name } else { &self.channel.message_encoding },
            );
            let severity = if all_malformed && !ruled.is_empty() { Severity::Error } else { Severity::Loss };
            add(FindingKind::MalformedMessages, severity, text);
        }
        findings
    }
}

/// It names a type that could be looked up. One that does not is only an event.
fn may_be_a_flag(channel: &Channel, why: &Undecodable) -> bool {
    !channel.schema_name.is_empty() && !matches!(why, Undecodable::UnknownEncoding(_))
}

/// Names a channel that cannot be decoded, with the way to fix it.
pub fn undecoded(channel: &Channel) -> Option<String> {
    Layout::new(channel).err().map(|why| explain(channel, &why))
}

pub fn explain(channel: &Channel, why: &Undecodable) -> String {
    let (topic, name) = (&channel.topic, &channel.schema_name);
    let is_ros = matches!(channel.message_encoding.as_str(), "cdr" | "ros1") && name.contains('/');
    let fix = if is_ros {
        let (package, message) =
            (name.split('/').next().unwrap_or_default(), name.rsplit('/').next().unwrap_or_default());
        format!(
            "Put {package}/msg/{message}.msg in a folder and name that folder in message_definitions in robot.toml, \
             or source the workspace that has it"
        )
    } else {
        "Record it as CDR, ROS 1, protobuf or JSON, with its schema".into()
    };
    let of_type = if name.is_empty() { String::new() } else { format!(" ({name})") };
    format!("{topic}{of_type}, which cannot be decoded: {why}. {fix}.")
}
