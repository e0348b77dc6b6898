//! An `[[outcomes]]` table.

use super::{Config, ConfigError, table::Table};
use crate::{
    message::SECOND_NS,
    path::Path,
    rules::{
        DEFAULT_WINDOW_NS, Rule,
        expr::Expr,
        fields::{Field, Use},
        keys::Key,
        parse::Parser,
        presets::{PRESETS, Preset},
    },
};

pub const KINDS: [&str; 7] =
    ["e_stop", "collision", "teleop_takeover", "downstream_failure", "failsafe", "task_success", "heartbeat"];

/// `E-Stop` and `estop` are `e_stop`. Any other name is the user's own.
pub fn normal_kind(kind: &str) -> String {
    let letters = |text: &str| text.to_lowercase().replace(['_', '-', ' '], "");
    KINDS.into_iter().find(|known| letters(known) == letters(kind)).unwrap_or(kind).to_owned()
}

/// ROS's lists of goals and of diagnostics, and what tells their elements apart.
const USUAL_KEYS: [(&str, &[&str]); 2] = [("status_list", &["goal_info.goal_id", "goal_id.id"]), ("status", &["name"])];

/// The key of a rule over one of [`USUAL_KEYS`], where taking each element by itself leaves the meaning of `when` alone.
fn usual_key(config: &mut Config, condition: &Expr, topic: usize, line: usize) -> Option<Key> {
    let own = condition.plain_fields().into_iter().filter(|field| field.topic == topic);
    let fields = &config.wanted.topics[topic].fields;
    let mut lists: Vec<_> = own.filter_map(|field| fields[field.slot].spellings.first()?.lists().next()).collect();
    lists.dedup();
    let (list, keys) =
        USUAL_KEYS.into_iter().find(|(list, _)| lists == [Path::of(list)] && condition.is_by_element())?;
    let spellings = keys.iter().map(|key| Path::of(&format!("{list}[:].{key}"))).collect();
    let field = config.wanted.add(topic, Field { optional: true, ..Field::new(spellings, Use::Id, line) });
    Some(Key { field, list: Some(config.wanted.length(topic, Path::of(list), line)) })
}

pub fn add_rule(config: &mut Config, table: &Table) -> Result<(), ConfigError> {
    let when = table.text("when")?;
    let (basis, when_key) = match table.choice("preset", PRESETS)? {
        Some(_) if when.is_some() => {
            return Err(table.error("when", "a preset writes its own `when`; remove one of them"));
        }
        Some(expand) => {
            let preset = expand(table)?;
            (Preset { kind: table.text("outcome_kind")?.unwrap_or(preset.kind), ..preset }, "preset")
        }
        None => {
            let (topic, kind) = (table.required("topic", "/estop")?, table.required("outcome_kind", "e_stop")?);
            (Preset { topic, kind, when: when.unwrap_or_default().into(), for_ns: 0, cooldown_ns: SECOND_NS }, "when")
        }
    };
    let kind = normal_kind(basis.kind);
    let topic = config.wanted.topic(basis.topic, table.line("topic"));
    let condition = if when.is_none() && basis.when.is_empty() {
        Expr::OnlyBool(config.wanted.only_bool(topic, table.line("topic")))
    } else {
        Parser::new(&basis.when, topic, table.line(when_key), &mut config.wanted)
            .condition()
            .map_err(|cause| table.error(when_key, format!("in `{when_key}`, {cause}")))?
    };
    let name = match table.text("name")? {
        Some(name) if !name.is_empty() => name.to_owned(),
        _ => format!("{kind} on {}{}{}", basis.topic, if basis.when.is_empty() { "" } else { " when " }, basis.when),
    };
    if config.rules.iter().any(|rule| rule.name == name) {
        return Err(table.error("name", format!("two outcomes are both `{name}`; remove one, or give each a `name`")));
    }
    let window_ns = table.duration("window")?.or(config.robot_type.window_ns(&kind)).unwrap_or(DEFAULT_WINDOW_NS);
    if window_ns == 0 {
        return Err(table.error("window", "a `window` of zero holds no decision; try \"5s\""));
    }
    let key = match table.text("key")? {
        Some("") => None,
        Some(_) => config.parse_key(table, "key", topic, |parser| parser.key())?,
        None => usual_key(config, &condition, topic, table.line(when_key)),
    };
    config.add_glossary(table, topic)?;
    let rule = Rule {
        key,
        ignore_start_ns: table.duration("ignore_start")?.unwrap_or(0),
        name,
        topic,
        silences: condition.silences(),
        condition,
        for_ns: table.duration("for")?.unwrap_or(basis.for_ns),
        each: table.choice("fire", &[("edge", false), ("each", true)])?.unwrap_or(false) || kind == "heartbeat",
        cooldown_ns: table.duration("cooldown")?.unwrap_or(basis.cooldown_ns),
        window_ns,
        inputs: config.inputs(table)?,
        decision_id: config.parse_key(table, "decision_id", topic, |parser| parser.id())?,
        place: config.parse_key(table, "position", topic, |parser| parser.place())?,
        when: basis.when,
        kind,
    };
    table.finish()?;
    config.rules.push(rule);
    Ok(())
}
