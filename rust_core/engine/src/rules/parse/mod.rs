//! Parses the rule language. Errors point at the character.

mod calls;

use super::{
    expr::{Arithmetic, Comparison, Expr},
    features::Request,
    fields::{Field, FieldId, Place, Use, Wanted},
    keys::Key,
    selection::{Literal, Selection, Test},
    syntax::{COMPARISONS, Filter, Reference, Scanner},
};
use crate::{
    decode::Kind,
    message::SECOND_NS,
    path::{Path, Step},
    words,
};

const MAX_LENGTH: usize = 4096;
const MAX_DEPTH: usize = 32;

/// An entry of `fields = [...]`: a path, or else a column's name exactly as the table has it.
pub fn field_name(text: &str) -> Path {
    let mut scanner = Scanner::new(text);
    match scanner.reference() {
        Ok(Reference { topic: None, path, filters }) if filters.is_empty() && scanner.at_end() => path,
        _ => Path(vec![Step::Field(text.to_owned())]),
    }
}

/// A field's type check depends on what is done with it, which is only known once its neighbours are parsed.
enum Operand {
    Field { named: Named, previous: bool },
    Silent { topic: usize, at: usize },
    Ready(Expr),
}

/// A field of some topic.
struct Named {
    topic: usize,
    path: Path,
    filters: Vec<Filter>,
    written: String,
}

pub struct Parser<'a> {
    scanner: Scanner<'a>,
    topic: usize,
    request: Request<'a>,
    depth: usize,
    /// Inside `lately`, which a topic that never speaks makes false.
    is_optional: bool,
}

type Parsed<T> = Result<T, String>;

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, topic: usize, line: usize, wanted: &'a mut Wanted) -> Self {
        Self {
            scanner: Scanner::new(text),
            topic,
            request: Request { wanted, line, asked: Vec::new() },
            depth: 0,
            is_optional: false,
        }
    }

    pub fn condition(self) -> Parsed<Expr> {
        self.whole(Use::Truth)
    }

    /// One of a decision's or a signal's `features`.
    pub fn feature(self) -> Parsed<Expr> {
        self.whole(Use::Scalar)
    }

    fn whole(mut self, usage: Use) -> Parsed<Expr> {
        if self.scanner.rest().chars().count() > MAX_LENGTH {
            return Err(format!("a rule may be at most {MAX_LENGTH} characters; split it into several outcomes"));
        }
        let operand = self.or()?;
        self.scanner.finish()?;
        self.settle(operand, usage)
    }

    /// A field that holds an id.
    pub fn id(mut self) -> Parsed<FieldId> {
        let named = self.field()?;
        self.scanner.finish()?;
        Ok(self.want(named, Use::Id, false))
    }

    /// A field that tells a rule's messages, or the elements of their lists, apart.
    pub fn key(mut self) -> Parsed<Key> {
        let named = self.field()?;
        self.scanner.finish()?;
        if named.topic != self.topic || named.path.depth() > 1 || !named.filters.is_empty() {
            return Err("name a field of the rule's own topic, with at most one [:] and no filter".into());
        }
        let list =
            named.path.lists().next().map(|list| self.request.wanted.length(self.topic, list, self.request.line));
        Ok(Key { field: self.want(named, Use::Id, false), list })
    }

    /// A field with x and y inside it, or a topic whose messages have them at the top.
    pub fn place(mut self) -> Parsed<Place> {
        let Reference { topic, path, filters } = self.scanner.reference()?;
        self.scanner.finish()?;
        if !filters.is_empty() {
            return Err("a position takes no filter; name a field with x and y in it".into());
        }
        let topic = topic.map_or(self.topic, |name| self.request.wanted.topic(&name, self.request.line));
        Ok(self.request.vector(topic, &[path]))
    }

    fn want(&mut self, Named { topic, path, filters, .. }: Named, usage: Use, previous: bool) -> FieldId {
        let Request { wanted, line, .. } = &mut self.request;
        let tests = filters.into_iter().map(|Filter { path, comparison, literal }| {
            let (depth, usage) =
                (path.depth(), if matches!(literal, Literal::Text(_)) { Use::Text } else { Use::Number });
            Test { slot: wanted.add(topic, Field::new(vec![path], usage, *line)).slot, depth, comparison, literal }
        });
        let tests: Vec<_> = tests.collect();
        let lengths = path.lists().skip(1).map(|list| wanted.length(topic, list, *line).slot).collect();
        let holds = !tests.is_empty() && (previous || (topic != self.topic && !self.is_optional));
        wanted.add(
            topic,
            Field { selection: Selection { tests, lengths, holds }, ..Field::new(vec![path], usage, *line) },
        )
    }

    fn settle(&mut self, operand: Operand, usage: Use) -> Parsed<Expr> {
        match operand {
            Operand::Field { named, previous } => {
                let (each, written) = (named.path.depth() > 0, named.filters.first().map(|_| named.written.clone()));
                Ok(Expr::Field { each, written, id: self.want(named, usage, previous), previous })
            }
            Operand::Ready(Expr::Feature { text, definition, .. }) if definition.is_text && usage == Use::Number => {
                Err(self.scanner.error(&format!("{text} is text; use it with ==, != or contains()")))
            }
            Operand::Silent { at, .. } => {
                Err(self.scanner.error_at(at, "compare silent() with a number of seconds, as in silent(/scan) > 0.5"))
            }
            Operand::Ready(Expr::Text(text)) if matches!(usage, Use::Number | Use::Truth) => {
                let cause = format!("{} is text, and text can only go with ==, != or contains()", words::quoted(&text));
                Err(self.scanner.error(&format!("{cause}. A field with an odd name goes in backticks")))
            }
            Operand::Ready(expr) if usage == Use::Text && expr.kind() != Kind::Text => {
                Err(self.scanner.error("a number is used as text"))
            }
            Operand::Ready(expr) => Ok(expr),
        }
    }

    fn pair(&mut self, left: Operand, right: Operand, usage: Use) -> Parsed<Box<[Expr; 2]>> {
        Ok(Box::new([self.settle(left, usage)?, self.settle(right, usage)?]))
    }

    fn nested(&mut self, inner: fn(&mut Self) -> Parsed<Operand>) -> Parsed<Operand> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.scanner.error(&format!("a rule may nest at most {MAX_DEPTH} deep")));
        }
        let operand = inner(self);
        self.depth -= 1;
        operand
    }

    fn joined(
        &mut self,
        [word, symbol]: [&str; 2],
        part: fn(&mut Self) -> Parsed<Operand>,
        join: fn(Vec<Expr>) -> Expr,
    ) -> Parsed<Operand> {
        let mut operands = vec![part(self)?];
        while self.scanner.word(word) || self.scanner.symbol(symbol) {
            operands.push(part(self)?);
        }
        if operands.len() == 1 {
            return Ok(operands.remove(0));
        }
        let parts = operands.into_iter().map(|operand| match operand {
            operand if constant(&operand).is_some() => {
                Err(self.scanner.error(&format!("a bare value tests nothing; write x == 1 {word} x == 2 in full")))
            }
            operand => self.settle(operand, Use::Truth),
        });
        Ok(Operand::Ready(join(parts.collect::<Parsed<_>>()?)))
    }

    fn or(&mut self) -> Parsed<Operand> {
        self.joined(["or", "||"], |parser| parser.joined(["and", "&&"], Self::not, Expr::And), Expr::Or)
    }

    fn not(&mut self) -> Parsed<Operand> {
        if !(self.scanner.word("not") || self.scanner.symbol("!")) {
            return self.comparison();
        }
        let inner = self.nested(Self::not)?;
        Ok(Operand::Ready(Expr::Not(Box::new(self.settle(inner, Use::Truth)?))))
    }

    fn comparison(&mut self) -> Parsed<Operand> {
        let left = self.sum()?;
        let Some(comparison) = self.scanner.one_of(&COMPARISONS) else { return Ok(left) };
        let right = self.sum()?;
        if self.scanner.one_of(&COMPARISONS).is_some() {
            return Err(self.scanner.error("comparisons do not chain; write a < b and b < c"));
        }
        let equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let usage = match (&left, &right) {
            (Operand::Ready(Expr::Text(_)), _) | (_, Operand::Ready(Expr::Text(_))) if equality => Use::Text,
            (Operand::Field { .. }, Operand::Field { .. }) if equality => Use::Scalar,
            _ => Use::Number,
        };
        let timed = |operand, seconds: Option<f64>| match (operand, seconds) {
            (Operand::Silent { topic, .. }, Some(seconds)) if !equality && (0.0..1e6).contains(&seconds) => {
                Operand::Ready(Expr::Silent { topic, threshold_ns: (seconds * SECOND_NS as f64).round() as i64 })
            }
            (operand, _) => operand,
        };
        let (left_number, right_number) = (constant(&left), constant(&right));
        let pair = self.pair(timed(left, right_number), timed(right, left_number), usage)?;
        Ok(Operand::Ready(Expr::Compare(comparison, pair)))
    }

    fn chain(&mut self, operators: &[(&str, Arithmetic)], part: fn(&mut Self) -> Parsed<Operand>) -> Parsed<Operand> {
        let (mut left, mut terms) = (part(self)?, 1);
        while let Some(operator) = self.scanner.one_of(operators) {
            terms += 1;
            if terms > 2 * MAX_DEPTH {
                return Err(self.scanner.error(&format!("a sum or product may have at most {} terms", 2 * MAX_DEPTH)));
            }
            let right = part(self)?;
            left = Operand::Ready(Expr::Arithmetic(operator, self.pair(left, right, Use::Number)?));
        }
        Ok(left)
    }

    fn sum(&mut self) -> Parsed<Operand> {
        self.chain(&[("+", Arithmetic::Add), ("-", Arithmetic::Subtract)], |parser| {
            let operators = [("*", Arithmetic::Multiply), ("/", Arithmetic::Divide), ("%", Arithmetic::Remainder)];
            parser.chain(&operators, Self::atom)
        })
    }

    fn atom(&mut self) -> Parsed<Operand> {
        if self.scanner.symbol("-") {
            return Ok(Operand::Ready(match self.nested(Self::atom)? {
                Operand::Ready(Expr::Integer(number)) => Expr::Integer(-number),
                Operand::Ready(Expr::Float(number)) => Expr::Float(-number),
                inner => {
                    let pair = self.pair(Operand::Ready(Expr::Integer(0)), inner, Use::Number)?;
                    Expr::Arithmetic(Arithmetic::Subtract, pair)
                }
            }));
        }
        if self.scanner.symbol("(") {
            let inner = self.nested(Self::or)?;
            self.scanner.expect(")")?;
            return Ok(inner);
        }
        if let Some(literal) = self.scanner.literal()? {
            return Ok(Operand::Ready(literal));
        }
        let at = self.scanner.position();
        if let Some(name) = self.scanner.call() {
            let operand = self.call(name, at)?;
            self.scanner.expect(")")?;
            return Ok(operand);
        }
        Ok(Operand::Field { named: self.field()?, previous: false })
    }

    fn field(&mut self) -> Parsed<Named> {
        let start = self.scanner.position();
        let Reference { topic, path, filters } = self.scanner.reference()?;
        let topic = match topic {
            _ if filters.last().is_some_and(|last| last.path.0.starts_with(&path.0))
                && path.0.last() == Some(&Step::Each) =>
            {
                return Err(self
                    .scanner
                    .error("name a field after the filter, as in status[:]{name==\"lidar\"}.level"));
            }
            Some(name) if path.0.is_empty() => {
                let cause = format!("name a field, as in {name}.data; a column with this name is written .`{name}`");
                return Err(self.scanner.error(&cause));
            }
            Some(name) => self.topic_named(&name),
            None => self.topic,
        };
        Ok(Named { topic, path, filters, written: self.scanner.since(start).to_owned() })
    }

    fn topic_named(&mut self, name: &str) -> usize {
        let Request { wanted, line, .. } = &mut self.request;
        if self.is_optional { wanted.optional_topic(name, *line) } else { wanted.topic(name, *line) }
    }
}

fn constant(operand: &Operand) -> Option<f64> {
    match operand {
        Operand::Ready(Expr::Integer(number)) => Some(*number as f64),
        Operand::Ready(Expr::Float(number)) => Some(*number),
        _ => None,
    }
}
