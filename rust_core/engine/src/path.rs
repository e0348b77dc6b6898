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
    /// This path followed by plain field names and indexes, as in `poses[:].x`.
    pub fn join(&self, dotted: &str) -> Self {
        let steps = dotted.split(['.', '[']).filter(|name| !name.is_empty()).map(|name| match name.strip_suffix(']') {
            Some(index) => index.parse().map_or(Step::Each, Step::Index),
            None => Step::Field(name.to_owned()),
        });
        Self(self.0.iter().cloned().chain(steps).collect())
    }

    pub fn of(dotted: &str) -> Self {
        Self::default().join(dotted)
    }

    pub fn with(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    /// How many `[:]` it has.
    pub fn depth(&self) -> usize {
        self.lists().count()
    }

    /// The lists that its `[:]` range over, outermost first.
    pub fn lists(&self) -> impl Iterator<Item = Self> {
        (0..self.0.len()).filter(|&at| self.0[at] == Step::Each).map(|at| Self(self.0[..at].to_vec()))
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
