//! `robot.toml`: what a robot's topics mean.

mod clip;
mod outcomes;
pub mod robot_type;
mod streams;
pub(crate) mod table;

pub use clip::{ClipSettings, Limit};
pub use outcomes::normal_kind;
use robot_type::RobotType;
pub use streams::Stream;
pub use table::size_bytes;
use table::{Table, line_of};

use crate::{
    contract::{Identity, Role, STEPS_TOPIC},
    engine::steps::IDENTITY_FIELDS,
    message::Clock,
    path::Path,
    rules::{
        DEFAULT_WINDOW_NS, Rule,
        fields::{Field, FieldId, Use, Wanted},
        is_failure,
        parse::{self, Parser},
    },
};

pub const MAX_CONFIG_BYTES: usize = 1 << 20;
pub const DEFAULT_TENANT: &str = "default";

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {text}")]
pub struct ConfigError {
    pub line: usize,
    pub text: String,
}

#[derive(Debug)]
pub struct Config {
    /// What messages call this config, usually its path.
    pub name: String,
    pub identity: Identity,
    pub message_definitions: Vec<String>,
    pub clock: Clock,
    pub clock_column: Option<String>,
    pub clip: ClipSettings,
    pub bridge_url: Option<String>,
    pub robot_type: RobotType,
    /// The fields of a logged step that say which policy made it.
    pub(crate) step_identity: Option<[FieldId; 5]>,
    /// Decisions, then signals.
    pub streams: Vec<Stream>,
    pub rules: Vec<Rule>,
    pub wanted: Wanted,
}

impl Config {
    pub fn parse(source: &str, name: &str) -> Result<Self, ConfigError> {
        if source.len() > MAX_CONFIG_BYTES {
            return Err(ConfigError { line: 1, text: "a config may be at most 1 MiB; is this the right file?".into() });
        }
        let document = toml_edit::Document::parse(source).map_err(|error| syntax_error(source, &error))?;
        let root = Table::new(source, document.as_table(), "the top of the file".into(), None);
        let mut config = Self {
            name: name.to_owned(),
            identity: identity(&root)?,
            message_definitions: owned(root.texts("message_definitions")?),
            clock: Clock::default(),
            clock_column: None,
            clip: ClipSettings::default(),
            bridge_url: None,
            robot_type: RobotType::default(),
            step_identity: None,
            streams: Vec::new(),
            rules: Vec::new(),
            wanted: Wanted::default(),
        };
        let (clock, clip, bridge) = (root.table("clock")?, root.table("clip")?, root.table("bridge")?);
        let (decisions, signals, rules) =
            (root.tables("decisions")?, root.tables("signals")?, root.tables("outcomes")?);
        let robot_type = root.table("robot_type")?;
        root.finish()?;
        if let Some(table) = &robot_type {
            config.robot_type = RobotType::read(table, &mut config.wanted)?;
        }
        if let Some(table) = clock {
            let sources = [("log_time", Clock::LogTime), ("publish_time", Clock::PublishTime)];
            config.clock = table.choice("source", &sources)?.unwrap_or_default();
            config.clock_column = table.text("column")?.map(str::to_owned);
            table.finish()?;
        }
        if let Some(table) = clip {
            config.clip = ClipSettings::read(&table)?;
        }
        if let Some(table) = bridge {
            config.bridge_url = table.text("url")?.map(str::to_owned);
            table.finish()?;
        }
        for (tables, role) in [(decisions, Role::Decision), (signals, Role::Signal)] {
            tables.iter().try_for_each(|table| streams::add_stream(&mut config, table, role))?;
        }
        rules.iter().try_for_each(|table| outcomes::add_rule(&mut config, table))?;
        robot_type.iter().try_for_each(|table| config.robot_type.check_kinds(table, &config.rules))?;
        config.add_steps();
        Ok(config)
    }

    /// Logged steps are a decision topic of every robot, listed or not.
    fn add_steps(&mut self) {
        let topic = self.wanted.topic(STEPS_TOPIC, 1);
        self.wanted.topics[topic].optional = true;
        let mut want = |name, usage| {
            self.wanted.add(topic, Field { optional: true, ..Field::new(vec![Path::of(name)], usage, 1) })
        };
        let id = Some(want("id", Use::Id));
        self.step_identity = Some(IDENTITY_FIELDS.map(|name| want(name, Use::Text)));
        let fields = vec![Path::of("action"), Path::of("confidence")];
        match self.streams.iter_mut().find(|stream| stream.topic == topic) {
            Some(listed) if listed.fields.is_empty() => (listed.id, listed.fields) = (listed.id.or(id), fields),
            Some(listed) => listed.id = listed.id.or(id),
            None => self.streams.push(Stream { topic, role: Role::Decision, fields, id, ..Stream::default() }),
        }
    }

    pub fn is_steps(&self, topic: usize) -> bool {
        self.step_identity.is_some_and(|fields| fields[0].topic == topic)
    }

    pub fn longest_window_ns(&self) -> i64 {
        let of_failures = self.rules.iter().filter(|rule| is_failure(&rule.kind));
        of_failures.map(|rule| rule.window_ns).max().unwrap_or(DEFAULT_WINDOW_NS)
    }

    pub fn decisions(&self) -> impl Iterator<Item = &Stream> {
        self.streams.iter().filter(|stream| stream.role == Role::Decision)
    }

    /// The weightiest of the roles that a topic has.
    pub fn role(&self, topic: usize) -> Role {
        let stream = self.streams.iter().find(|stream| stream.topic == topic);
        match stream {
            Some(stream) if stream.role == Role::Decision => Role::Decision,
            _ if self.rules.iter().any(|rule| rule.topic == topic) => Role::Outcome,
            Some(stream) => stream.role,
            None => Role::Unspecified,
        }
    }

    fn inputs(&mut self, table: &Table) -> Result<Vec<usize>, ConfigError> {
        Ok(table.texts("inputs")?.into_iter().map(|name| self.wanted.topic(name, table.line("inputs"))).collect())
    }

    /// `units` and `names` hold for the topic, whichever of its tables gives them.
    fn add_glossary(&mut self, table: &Table, topic: usize) -> Result<(), ConfigError> {
        let glossary = self.wanted.glossary(topic);
        // A feature's name stands as it is, and a column's as a rule spells it.
        let spellings = |field: &str| [field.to_owned(), parse::field_name(field).to_string()];
        for (field, unit) in table.texts_by_name("units", "{ \"linear.x\" = \"m/s\" }")? {
            glossary.units.extend(spellings(&field).map(|field| (field, unit.to_owned())));
        }
        let example = "{ mode = { 0 = \"IDLE\", 1 = \"AUTO\" } }";
        for (entry, name) in table.texts_by_name("names", example)? {
            let Some((field, number)) = entry.rsplit_once('.').and_then(|(field, n)| Some((field, n.parse().ok()?)))
            else {
                return Err(
                    table.error("names", format!("`{entry}` does not end in a whole number; write names = {example}"))
                );
            };
            for field in spellings(field) {
                match glossary.names.iter_mut().find(|known| known.0 == field) {
                    Some((_, names)) => drop(names.insert(number, name.to_owned())),
                    None => glossary.names.push((field, [(number, name.to_owned())].into())),
                }
            }
        }
        Ok(())
    }

    /// Reads a key whose value is written in the rule language.
    fn parse_key<T>(
        &mut self,
        table: &Table,
        key: &'static str,
        topic: usize,
        read: impl FnOnce(Parser) -> Result<T, String>,
    ) -> Result<Option<T>, ConfigError> {
        let parsed = table.text(key)?.map(|text| read(Parser::new(text, topic, table.line(key), &mut self.wanted)));
        parsed.transpose().map_err(|cause| table.error(key, format!("in `{key}`, {cause}")))
    }
}

fn identity(root: &Table) -> Result<Identity, ConfigError> {
    Ok(Identity {
        tenant_id: Some(root.label("tenant_id")?).filter(|id| !id.is_empty()).unwrap_or(DEFAULT_TENANT.into()),
        robot_id: root.label("robot_id")?,
        embodiment: root.label("embodiment")?,
        policy_version: root.label("policy_version")?,
        task_id: root.label("task_id")?,
        model_hash: root.label("model_hash")?,
        boot_id: root.label("boot_id")?,
        episode_id: root.label("episode_id")?,
        site: root.label("site")?,
    })
}

fn owned(texts: Vec<&str>) -> Vec<String> {
    texts.into_iter().map(str::to_owned).collect()
}

fn syntax_error(source: &str, error: &toml_edit::TomlError) -> ConfigError {
    let line = line_of(source, error.span());
    let written = source.lines().nth(line - 1).unwrap_or_default().trim();
    let hint = if written.contains(['“', '”', '‘', '’']) {
        "replace the curly quotes with straight ones"
    } else if written.contains('\\') {
        "put text that has backslashes in single quotes"
    } else if written.matches('"').count() > 2 {
        "put text that has double quotes inside it in single quotes"
    } else {
        "a setting is written key = \"value\", once in each table"
    };
    let shown: String = written.chars().take(100).collect();
    ConfigError { line, text: format!("not valid TOML ({}); {hint}\n    {shown}", error.message().trim()) }
}
