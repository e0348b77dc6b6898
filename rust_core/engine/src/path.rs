//! The way to a field inside a message, spelled as in Foxglove: `poses[0].position.x`.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Field(String),
    /// Negative counts from the end.
    Index(i64),
    /// `[:]`
    Each,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path(pub Vec<Step>);

impl Path {
    /// This path followed by plain field names, given with dots between them.
    pub fn join(&self, dotted: &str) -> Self {
        let names = dotted.split('.').filter(|name| !name.is_empty()).map(|name| Step::Field(name.to_owned()));
        Self(self.0.iter().cloned().chain(names).collect())
    }

    /// A path of plain field names, given with dots between them.
    pub fn of(dotted: &str) -> Self {
        Self::default().join(dotted)
    }

    pub fn with(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn has_each(&self) -> bool {
        self.0.contains(&Step::Each)
    }
}

/// Whether a character can stand in a name that has no quotes around it.
pub fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn backticked(name: &str) -> String {
    format!("`{}`", name.replace('\\', "\\\\").replace('`', "\\`"))
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Field(name) => {
                    let dot = if position == 0 && !name.starts_with('/') { "" } else { "." };
                    let plain = name.chars().all(is_name_char) && name.starts_with(|c: char| !c.is_ascii_digit());
                    if plain { write!(f, "{dot}{name}")? } else { write!(f, "{dot}{}", backticked(name))? }
                }
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Each => f.write_str("[:]")?,
            }
        }
        Ok(())
    }
}
