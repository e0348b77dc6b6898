//! The words of the rule language: symbols, literals, topics and field paths.

use super::{
    expr::{Comparison, Expr},
    selection::Literal,
};
use crate::path::{Path, Step, is_name_char};

const MAX_STEPS: usize = 64;
pub const COMPARISONS: [(&str, Comparison); 6] = [
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<=", Comparison::LessOrEqual),
    (">=", Comparison::GreaterOrEqual),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
];

/// `linear.x`, `/odom.pose`, or a topic by itself.
pub struct Reference {
    pub topic: Option<String>,
    pub path: Path,
    pub filters: Vec<Filter>,
}

/// `{name=="lidar"}`
pub struct Filter {
    /// From the top of the message.
    pub path: Path,
    pub comparison: Comparison,
    pub literal: Literal,
}

pub struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Where the next word starts.
    pub fn position(&mut self) -> usize {
        self.take_while(char::is_whitespace);
        self.at
    }

    pub fn at_end(&mut self) -> bool {
        self.position() == self.text.len()
    }

    pub fn error(&self, cause: &str) -> String {
        self.error_at(self.at, cause)
    }

    pub fn error_at(&self, at: usize, cause: &str) -> String {
        let column = self.text[..at].chars().count();
        let skipped = column.saturating_sub(60);
        let shown: String =
            self.text.chars().skip(skipped).take(100).map(|c| if c.is_control() { ' ' } else { c }).collect();
        format!("at character {}: {cause}\n    {shown}\n    {}^", column + 1, " ".repeat(column - skipped))
    }

    fn unexpected(&mut self, expected: &str) -> String {
        self.position();
        self.error(&match self.rest().chars().next() {
            None => format!("the text ends where {expected} should follow"),
            Some('=') => "write == to compare".into(),
            Some('“' | '”' | '‘' | '’') => "replace the curly quotes with straight ones".into(),
            Some(',') if self.rest()[1..].starts_with(|c: char| c.is_ascii_digit()) => {
                "write decimals with a point, as in 0.5".into()
            }
            Some(found) => format!("expected {expected}, found `{found}`"),
        })
    }

    pub fn finish(&mut self) -> Result<(), String> {
        if self.at_end() { Ok(()) } else { Err(self.unexpected("an operator (a name with spaces goes in backticks)")) }
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !keep(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn take(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    pub fn symbol(&mut self, symbol: &str) -> bool {
        self.position();
        self.take(symbol)
    }

    pub fn expect(&mut self, symbol: &str) -> Result<(), String> {
        if self.symbol(symbol) { Ok(()) } else { Err(self.unexpected(&format!("`{symbol}`"))) }
    }

    pub fn one_of<T: Copy>(&mut self, symbols: &[(&str, T)]) -> Option<T> {
        symbols.iter().find(|(symbol, _)| self.symbol(symbol)).map(|(_, meaning)| *meaning)
    }

    /// A keyword, in any case.
    pub fn word(&mut self, word: &str) -> bool {
        let start = self.position();
        let found = self.take_while(is_name_char).eq_ignore_ascii_case(word) && !self.rest().starts_with(['.', '[']);
        self.at = if found { self.at } else { start };
        found
    }

    /// A function's name and its opening bracket.
    pub fn call(&mut self) -> Option<&'a str> {
        let start = self.position();
        let name = self.take_while(is_name_char);
        let found = !name.is_empty() && self.symbol("(");
        self.at = if found { self.at } else { start };
        found.then_some(name)
    }

    fn quoted(&mut self, quotes: &[char]) -> Result<Option<String>, String> {
        let Some(quote) = self.rest().chars().next().filter(|c| quotes.contains(c)) else { return Ok(None) };
        let mut text = String::new();
        let mut chars = self.rest().char_indices().skip(1).peekable();
        while let Some((offset, c)) = chars.next() {
            if c == quote {
                self.at += offset + 1;
                return Ok(Some(text));
            }
            let escaped = chars.next_if(|(_, next)| c == '\\' && (*next == quote || *next == '\\'));
            text.push(escaped.map_or(c, |(_, next)| next));
        }
        Err(self.error(&format!("this {quote} is never closed")))
    }

    pub fn literal(&mut self) -> Result<Option<Expr>, String> {
        if let Some(truth) = [("false", 0), ("true", 1)].into_iter().find(|(word, _)| self.word(word)) {
            return Ok(Some(Expr::Integer(truth.1)));
        }
        let start = self.position();
        if let Some(text) = self.quoted(&['"', '\''])? {
            // Foxglove spells an odd topic "/my-topic".field.
            let is_topic = self.rest().starts_with('.');
            self.at = if is_topic { start } else { self.at };
            return Ok((!is_topic).then_some(Expr::Text(text)));
        }
        if !self.rest().strip_prefix('.').unwrap_or(self.rest()).starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(None);
        }
        let digits = self.take_while(|c| is_name_char(c) || c == '.');
        if digits.ends_with(['e', 'E']) && !digits.starts_with("0x") && (self.take("-") || self.take("+")) {
            self.take_while(is_name_char);
        }
        let digits = self.text[start..self.at].replace('_', "");
        let integer = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| i128::from_str_radix(hex, 16));
        let number = integer.map(Expr::Integer).or_else(|_| digits.parse().map(Expr::Float));
        number.map(Some).map_err(|_| self.error_at(start, "this is no number; write it without a unit, as in 0.5"))
    }

    pub fn topic(&mut self) -> Result<String, String> {
        self.position();
        if let Some(name) = self.quoted(&['"', '\'', '`'])? {
            return Ok(name);
        }
        match self.take_while(|c| is_name_char(c) || c == '/') {
            "" | "/" => Err(self.unexpected("a topic such as /scan")),
            name => Ok(name.to_owned()),
        }
    }

    fn name(&mut self, quotes: &[char]) -> Result<Step, String> {
        let name = match self.quoted(quotes)? {
            Some(name) => name,
            None if self.rest().starts_with(is_name_char) => self.take_while(is_name_char).to_owned(),
            None => return Err(self.unexpected("a field or a value")),
        };
        Ok(Step::Field(name))
    }

    /// What has been read from `start` on.
    pub fn since(&self, start: usize) -> &'a str {
        self.text[start..self.at].trim()
    }

    /// The inside of a filter's braces, which follow `steps`.
    fn filter(&mut self, steps: &[Step]) -> Result<Filter, String> {
        self.position();
        let mut path = Path(steps.to_vec()).with(self.name(&['`'])?);
        while path.0.len() < MAX_STEPS && self.take(".") {
            path = path.with(self.name(&['`', '"'])?);
        }
        let comparison = self.one_of(&COMPARISONS).ok_or_else(|| self.unexpected("a test such as == \"lidar\""))?;
        let sign = if self.symbol("-") { -1 } else { 1 };
        let literal = match self.literal()? {
            Some(Expr::Integer(number)) => Literal::Integer(i128::from(sign) * number),
            Some(Expr::Float(number)) => Literal::Float(f64::from(sign) * number),
            Some(Expr::Text(text)) if sign == 1 => Literal::Text(text),
            _ => return Err(self.unexpected("a number, true, false, or text in quotes")),
        };
        if !self.symbol("}") {
            return Err(self.unexpected("`}` (each test has braces of its own, as in {a==1}{b==2})"));
        }
        Ok(Filter { path, comparison, literal })
    }

    pub fn reference(&mut self) -> Result<Reference, String> {
        self.position();
        // A leading dot says "a field of this message", for a column that is named like a topic.
        let is_own = self.take(".");
        let has_topic = !is_own && (self.rest().starts_with(['/', '"', '\'']) || self.rest().starts_with("`/"));
        let topic = if has_topic { Some(self.topic()?) } else { None };
        let mut steps = if has_topic || self.rest().starts_with('{') { Vec::new() } else { vec![self.name(&['`'])?] };
        let mut filters = Vec::new();
        while steps.len() + filters.len() < MAX_STEPS {
            if self.take("{") {
                filters.push(self.filter(&steps)?);
            } else if self.take(".") {
                steps.push(self.name(&['`', '"'])?);
            } else if self.take("[") {
                let start = self.at;
                steps.push(match self.take_while(|c| c != ']').trim() {
                    ":" => Step::Each,
                    index => Step::Index(
                        index.parse().map_err(|_| self.error_at(start, "an index is a whole number, or : for any"))?,
                    ),
                });
                self.expect("]")?;
            } else {
                return Ok(Reference { topic, path: Path(steps), filters });
            }
        }
        Err(self.error(&format!("a path may have at most {MAX_STEPS} steps")))
    }
}
