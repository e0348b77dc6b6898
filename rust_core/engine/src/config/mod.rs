//! `robot.toml`: what a robot's topics mean.

mod outcomes;
pub(crate) mod table;

use table::{Table, line_of};

use crate::{
    contract::{Identity, Role},
    message::{Clock, SECOND_NS},
    path::Path,
    rules::{
        Rule,
        fields::{FieldId, Place, Wanted},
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
    /// Decisions, then signals.
    pub streams: Vec<Stream>,
    pub rules: Vec<Rule>,
    pub wanted: Wanted,
}

#[derive(Debug)]
pub struct ClipSettings {
    pub before_ns: i64,
    pub after_ns: i64,
    pub max_memory_bytes: u64,
    pub topics: Vec<String>,
}

/// A decision or a signal.
#[derive(Debug)]
pub struct Stream {
    /// An index into [`Wanted::topics`], as are `inputs`.
    pub topic: usize,
    pub role: Role,
    /// Empty for all.
    pub fields: Vec<Path>,
    pub inputs: Vec<usize>,
    pub id: Option<FieldId>,
    pub place: Option<Place>,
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
            clip: ClipSettings {
                before_ns: 60 * SECOND_NS,
                after_ns: 5 * SECOND_NS,
                max_memory_bytes: 256_000_000,
                topics: Vec::new(),
            },
            streams: Vec::new(),
            rules: Vec::new(),
            wanted: Wanted::default(),
        };
        let (clock, clip) = (root.table("clock")?, root.table("clip")?);
        let (decisions, signals, rules) =
            (root.tables("decisions")?, root.tables("signals")?, root.tables("outcomes")?);
        root.finish()?;
        if let Some(table) = clock {
            let sources = [("log_time", Clock::LogTime), ("publish_time", Clock::PublishTime)];
            config.clock = table.choice("source", &sources)?.unwrap_or_default();
            config.clock_column = table.text("column")?.map(str::to_owned);
            table.finish()?;
        }
        if let Some(table) = clip {
            let clip = &mut config.clip;
            clip.before_ns = table.duration("before")?.unwrap_or(clip.before_ns);
            clip.after_ns = table.duration("after")?.unwrap_or(clip.after_ns);
            clip.max_memory_bytes = table.bytes("max_memory")?.unwrap_or(clip.max_memory_bytes);
            clip.topics = owned(table.texts("topics")?);
            table.finish()?;
        }
        for (tables, role) in [(decisions, Role::Decision), (signals, Role::Signal)] {
            tables.iter().try_for_each(|table| config.add_stream(table, role))?;
        }
        rules.iter().try_for_each(|table| outcomes::add_rule(&mut config, table))?;
        Ok(config)
    }

    pub fn decisions(&self) -> impl Iterator<Item = &Stream> {
        self.streams.iter().filter(|stream| stream.role == Role::Decision)
    }

    /// The weightiest of the roles that a topic has.
    pub fn role(&self, topic: usize) -> Role {
        let stream = self.streams.iter().find(|stream| stream.topic == topic);
        match stream {
            _ if self.rules.iter().any(|rule| rule.topic == topic) => Role::Outcome,
            Some(stream) => stream.role,
            None => Role::Unspecified,
        }
    }

    fn add_stream(&mut self, table: &Table, role: Role) -> Result<(), ConfigError> {
        let topic = self.wanted.topic(table.required("topic", "/cmd_vel")?, table.line("topic"));
        let fields: Vec<_> = table.texts("fields")?.into_iter().map(parse::field_name).collect();
        for path in &fields {
            self.wanted.require(topic, path.clone(), table.line("fields"));
        }
        if self.streams.iter().any(|stream| stream.topic == topic && stream.fields == fields) {
            let name = &self.wanted.topics[topic].name;
            return Err(table.error("topic", format!("{name} is listed twice; remove one, or give each its `fields`")));
        }
        let mut stream = Stream { topic, role, fields, inputs: self.inputs(table)?, id: None, place: None };
        if role == Role::Decision {
            stream.id = self.parse_key(table, "id", topic, |parser| parser.id())?;
            stream.place = self.parse_key(table, "position", topic, |parser| parser.place())?;
        }
        self.streams.push(stream);
        table.finish()
    }

    fn inputs(&mut self, table: &Table) -> Result<Vec<usize>, ConfigError> {
        Ok(table.texts("inputs")?.into_iter().map(|name| self.wanted.topic(name, table.line("inputs"))).collect())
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
