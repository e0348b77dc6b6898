//! Reads one TOML table, and knows the line of everything in it.

use std::{cell::RefCell, ops::Range};

use toml_edit::{Item, TableLike, Value};

use super::ConfigError;
use crate::{message::SECOND_NS, words};

const MAX_DURATION_NS: i64 = 30 * 86_400 * SECOND_NS;

pub struct Table<'a> {
    source: &'a str,
    items: &'a dyn TableLike,
    title: String,
    line: usize,
    /// The keys that were asked for, which makes them the known ones.
    asked: RefCell<Vec<&'a str>>,
}

pub fn line_of(source: &str, span: Option<Range<usize>>) -> usize {
    let offset = span.map_or(0, |span| span.start.min(source.len()));
    source.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count() + 1
}

/// A size with its unit, such as `256MB` or `1 GiB`.
pub fn size_bytes(text: &str) -> Option<u64> {
    let text = text.trim().to_lowercase();
    let (digits, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let units = [("b", 1), ("kb", 1_000), ("mb", 1_000_000), ("gb", 1_000_000_000), ("tb", 1_000_000_000_000)];
    let binary = [("kib", 1 << 10), ("mib", 1 << 20), ("gib", 1 << 30), ("tib", 1u64 << 40)];
    let (_, size) = units.into_iter().chain(binary).find(|(name, _)| *name == unit)?;
    let bytes = digits.trim().parse::<f64>().ok()? * size as f64;
    (1.0..1e15).contains(&bytes).then_some(bytes as u64)
}

impl<'a> Table<'a> {
    pub fn new(source: &'a str, items: &'a dyn TableLike, title: String, span: Option<Range<usize>>) -> Self {
        Self { source, items, title, line: line_of(source, span), asked: RefCell::default() }
    }

    /// The line of a key, or of the table where it lacks that key.
    pub fn line(&self, key: &str) -> usize {
        let span = self.items.get_key_value(key).and_then(|(key, _)| key.span());
        span.map_or(self.line, |span| line_of(self.source, Some(span)))
    }

    pub fn error(&self, key: &str, text: impl Into<String>) -> ConfigError {
        ConfigError { line: self.line(key), text: text.into() }
    }

    fn get<T>(
        &self,
        key: &'a str,
        wanted: &str,
        read: impl FnOnce(&'a Item) -> Option<T>,
    ) -> Result<Option<T>, ConfigError> {
        self.asked.borrow_mut().push(key);
        let Some(item) = self.items.get(key) else { return Ok(None) };
        let written = item.as_value().and_then(Value::span).and_then(|span| self.source.get(span));
        let found = written.filter(|text| text.len() < 60).unwrap_or(item.type_name());
        read(item).map(Some).ok_or_else(|| self.error(key, format!("`{key}` must be {wanted}, not {found}")))
    }

    pub fn text(&self, key: &'static str) -> Result<Option<&'a str>, ConfigError> {
        self.get(key, "text in quotes", |item| item.as_str().map(str::trim))
    }

    /// An identifier, which people also write as a bare number.
    pub fn label(&self, key: &'static str) -> Result<String, ConfigError> {
        let read = |item: &Item| item.as_str().map(str::to_owned).or(item.as_integer().map(|n| n.to_string()));
        Ok(self.get(key, "text in quotes", read)?.unwrap_or_default())
    }

    /// A misspelt key is the likeliest reason for a missing one, so that is reported first.
    pub fn required(&self, key: &'static str, example: &str) -> Result<&'a str, ConfigError> {
        self.text(key)?.filter(|text| !text.is_empty()).ok_or_else(|| {
            let typo = self.items.iter().map(|(name, _)| name).find(|name| {
                *name != key && (key.contains(name) || strsim::damerau_levenshtein(&name.to_lowercase(), key) <= 2)
            });
            match typo {
                Some(name) => {
                    self.error(name, format!("unknown key `{name}` in {}; did you mean `{key}`?", self.title))
                }
                None => self.error(key, format!("{} needs `{key}`, such as {key} = \"{example}\"", self.title)),
            }
        })
    }

    /// A list of texts. One text stands for a list of one.
    pub fn texts(&self, key: &'static str) -> Result<Vec<&'a str>, ConfigError> {
        let read = |item: &'a Item| match item.as_str() {
            Some(text) => Some(vec![text]),
            None => item.as_array()?.iter().map(Value::as_str).collect(),
        };
        Ok(self.get(key, "a list of texts, such as [\"a\", \"b\"]", read)?.unwrap_or_default())
    }

    /// A table of texts. The names of tables within it are joined by dots, as TOML itself reads `linear.x = "m/s"`.
    pub fn texts_by_name(&self, key: &'static str, example: &str) -> Result<Vec<(String, &'a str)>, ConfigError> {
        fn gather<'a>(item: &'a Item, prefix: &str, texts: &mut Vec<(String, &'a str)>) -> Option<()> {
            item.as_table_like()?.iter().try_for_each(|(name, item)| match item.as_str() {
                Some(text) => {
                    texts.push((format!("{prefix}{name}"), text.trim()));
                    Some(())
                }
                None => gather(item, &format!("{prefix}{name}."), texts),
            })
        }
        let mut texts = Vec::new();
        self.get(key, &format!("a table of texts, such as {example}"), |item| gather(item, "", &mut texts))?;
        Ok(texts)
    }

    pub fn flag(&self, key: &'static str) -> Result<Option<bool>, ConfigError> {
        self.get(key, "true or false", Item::as_bool)
    }

    /// A finite number that is not negative.
    pub fn number(&self, key: &'static str) -> Result<Option<f64>, ConfigError> {
        self.get(key, "a number from 0 up", |item| {
            item.as_float().or(item.as_integer().map(|n| n as f64)).filter(|n| n.is_finite() && *n >= 0.0)
        })
    }

    pub fn duration(&self, key: &'a str) -> Result<Option<i64>, ConfigError> {
        self.get(key, "a duration with its unit, such as \"500ms\", \"5s\" or \"2m\", of at most 30 days", |item| {
            if item.as_integer() == Some(0) {
                return Some(0);
            }
            let duration = humantime::parse_duration(&item.as_str()?.trim().to_lowercase()).ok()?;
            i64::try_from(duration.as_nanos()).ok().filter(|ns| *ns <= MAX_DURATION_NS)
        })
    }

    /// A list of finite numbers. One number stands for a list of one.
    pub fn numbers(&self, key: &'static str) -> Result<Vec<f64>, ConfigError> {
        let number =
            |value: &Value| value.as_float().or(value.as_integer().map(|n| n as f64)).filter(|n| n.is_finite());
        let read = |item: &Item| match item.as_array() {
            Some(values) => values.iter().map(number).collect(),
            None => Some(vec![number(item.as_value()?)?]),
        };
        Ok(self.get(key, "a number or a list of them, such as [-1, 0.5]", read)?.unwrap_or_default())
    }

    pub fn boolean(&self, key: &'static str) -> Result<Option<bool>, ConfigError> {
        self.get(key, "true or false, without quotes", Item::as_bool)
    }

    pub fn has(&self, key: &str) -> bool {
        self.items.contains_key(key)
    }

    /// For a table whose keys are the user's own.
    pub fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.items.iter().map(|(key, _)| key)
    }

    /// As [`Self::tables`], where one table stands for a list of one.
    pub fn one_or_more(&self, key: &'static str) -> Result<Vec<Table<'a>>, ConfigError> {
        if self.items.get(key).is_some_and(Item::is_table_like) {
            return Ok(self.table(key)?.into_iter().collect());
        }
        self.tables(key)
    }

    pub fn bytes(&self, key: &'static str) -> Result<Option<u64>, ConfigError> {
        self.get(key, "a size with its unit, such as \"256MB\" or \"1GiB\"", |item| size_bytes(item.as_str()?))
    }

    pub fn choice<T: Copy>(&self, key: &'static str, choices: &[(&str, T)]) -> Result<Option<T>, ConfigError> {
        let names: Vec<_> = choices.iter().map(|(name, _)| format!("\"{name}\"")).collect();
        self.get(key, &format!("one of {}", names.join(", ")), |item| {
            let text = item.as_str()?.trim();
            choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|(_, value)| *value)
        })
    }

    pub fn table(&self, key: &'static str) -> Result<Option<Table<'a>>, ConfigError> {
        self.get(key, &format!("a table that starts with [{key}]"), |item| {
            Some(Table::new(self.source, item.as_table_like()?, format!("[{key}]"), item.span()))
        })
    }

    pub fn tables(&self, key: &'static str) -> Result<Vec<Table<'a>>, ConfigError> {
        let parent = self.title.strip_prefix('[').and_then(|title| title.strip_suffix(']'));
        let title = parent.map_or_else(|| format!("[[{key}]]"), |parent| format!("[[{parent}.{key}]]"));
        let open = |items: &'a dyn TableLike, span| Table::new(self.source, items, title.clone(), span);
        let read = |item: &'a Item| match item.as_array_of_tables() {
            Some(tables) => Some(tables.iter().map(|table| open(table, table.span())).collect()),
            None => item.as_array()?.iter().map(|value| Some(open(value.as_inline_table()?, value.span()))).collect(),
        };
        Ok(self.get(key, &format!("tables that each start with {title}"), read)?.unwrap_or_default())
    }

    /// Refuses any key that nobody asked for.
    pub fn finish(&self) -> Result<(), ConfigError> {
        let asked = self.asked.borrow();
        let Some((key, _)) = self.items.iter().find(|(key, _)| !asked.contains(key)) else { return Ok(()) };
        let nearest = words::nearest(key, asked.iter().copied()).unwrap_or_default();
        let known = asked.join(", ");
        Err(self.error(key, format!("unknown key `{key}` in {}; did you mean `{nearest}`? Known: {known}", self.title)))
    }
}
