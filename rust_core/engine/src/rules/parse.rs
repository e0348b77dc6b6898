//! Parses the rule language. Errors point at the character.

use super::{
    expr::{Arithmetic, Comparison, Expr},
    features::{FEATURES, Feature, Request},
    fields::{Field, FieldId, Place, Use, Wanted},
    syntax::{Reference, Scanner},
};
use crate::{
    message::SECOND_NS,
    path::{Path, Step},
    words,
};

const MAX_LENGTH: usize = 4096;
const MAX_DEPTH: usize = 32;
const FUNCTIONS: [&str; 4] = ["abs", "contains", "prev", "silent"];
const COMPARISONS: [(&str, Comparison); 6] = [
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<=", Comparison::LessOrEqual),
    (">=", Comparison::GreaterOrEqual),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
];

/// An entry of `fields = [...]`: a path, or else a column's name exactly as the table has it.
pub fn field_name(text: &str) -> Path {
    let mut scanner = Scanner::new(text);
    match scanner.reference() {
        Ok(Reference { topic: None, path }) if scanner.at_end() => path,
        _ => Path(vec![Step::Field(text.to_owned())]),
    }
}

/// A field's type check depends on what is done with it, which is only known once its neighbours are parsed.
enum Operand {
    Field { topic: usize, path: Path, previous: bool },
    Silent { topic: usize, at: usize },
    Ready(Expr),
}

pub struct Parser<'a> {
    scanner: Scanner<'a>,
    topic: usize,
    request: Request<'a>,
    depth: usize,
}

type Parsed<T> = Result<T, String>;

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, topic: usize, line: usize, wanted: &'a mut Wanted) -> Self {
        Self { scanner: Scanner::new(text), topic, request: Request { wanted, line }, depth: 0 }
    }

    pub fn condition(mut self) -> Parsed<Expr> {
        if self.scanner.rest().chars().count() > MAX_LENGTH {
            return Err(format!("a rule may be at most {MAX_LENGTH} characters; split it into several outcomes"));
        }
        let operand = self.or()?;
        self.scanner.finish()?;
        self.settle(operand, Use::Truth)
    }

    /// A field that holds an id.
    pub fn id(mut self) -> Parsed<FieldId> {
        let (topic, path) = self.field()?;
        self.scanner.finish()?;
        Ok(self.want(topic, path, Use::Id))
    }

    /// A field with x and y inside it, or a topic whose messages have them at the top.
    pub fn place(mut self) -> Parsed<Place> {
        let Reference { topic, path } = self.scanner.reference()?;
        self.scanner.finish()?;
        let topic = topic.map_or(self.topic, |name| self.request.wanted.topic(&name, self.request.line));
        Ok(self.request.vector(topic, &[path]))
    }

    fn want(&mut self, topic: usize, path: Path, usage: Use) -> FieldId {
        self.request.wanted.add(topic, Field { spellings: vec![path], usage, optional: false, line: self.request.line })
    }

    fn settle(&mut self, operand: Operand, usage: Use) -> Parsed<Expr> {
        match operand {
            Operand::Field { topic, path, previous } => {
                Ok(Expr::Field { each: path.has_each(), id: self.want(topic, path, usage), previous })
            }
            Operand::Silent { at, .. } => {
                Err(self.scanner.error_at(at, "compare silent() with a number of seconds, as in silent(/scan) > 0.5"))
            }
            Operand::Ready(Expr::Text(text)) if matches!(usage, Use::Number | Use::Truth) => {
                let cause = format!("{} is text, and text can only go with ==, != or contains()", words::quoted(&text));
                Err(self.scanner.error(&format!("{cause}. A field with an odd name goes in backticks")))
            }
            Operand::Ready(expr) if usage == Use::Text && !matches!(expr, Expr::Text(_)) => {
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
        let (topic, path) = self.field()?;
        Ok(Operand::Field { topic, path, previous: false })
    }

    fn field(&mut self) -> Parsed<(usize, Path)> {
        let Reference { topic, path } = self.scanner.reference()?;
        match topic {
            Some(name) if path.0.is_empty() => {
                let cause = format!("name a field, as in {name}.data; a column with this name is written .`{name}`");
                Err(self.scanner.error(&cause))
            }
            Some(name) => Ok((self.request.wanted.topic(&name, self.request.line), path)),
            None => Ok((self.topic, path)),
        }
    }

    fn topic_argument(&mut self) -> Parsed<usize> {
        let name = self.scanner.topic()?;
        Ok(self.request.wanted.topic(&name, self.request.line))
    }

    fn call(&mut self, name: &str, at: usize) -> Parsed<Operand> {
        match name {
            "abs" => {
                let inner = self.nested(Self::sum)?;
                Ok(Operand::Ready(Expr::Abs(Box::new(self.settle(inner, Use::Number)?))))
            }
            "contains" => {
                let text = self.nested(Self::atom)?;
                self.scanner.expect(",")?;
                let part = self.nested(Self::atom)?;
                Ok(Operand::Ready(Expr::Contains(self.pair(text, part, Use::Text)?)))
            }
            "prev" => self.field().map(|(topic, path)| Operand::Field { topic, path, previous: true }),
            "silent" => self.topic_argument().map(|topic| Operand::Silent { topic, at }),
            _ => self.feature(name, at),
        }
    }

    fn feature(&mut self, name: &str, at: usize) -> Parsed<Operand> {
        let Some(definition) = FEATURES.iter().find(|feature| feature.name == name) else {
            let known: Vec<_> = FUNCTIONS.into_iter().chain(FEATURES.iter().map(|feature| feature.name)).collect();
            let nearest = words::nearest(name, known.iter().copied()).unwrap_or_default();
            let cause = format!("unknown function `{name}`; did you mean `{nearest}`? Known: {}", known.join(", "));
            return Err(self.scanner.error_at(at, &cause));
        };
        let mut topics = vec![self.topic_argument()?];
        while self.scanner.symbol(",") {
            topics.push(self.topic_argument()?);
        }
        if topics.len() != definition.example.len() {
            return Err(self.scanner.error_at(at, &format!("write it as {name}({})", definition.example.join(", "))));
        }
        let names: Vec<_> = topics.iter().map(|&topic| self.request.wanted.topics[topic].name.as_str()).collect();
        let text = format!("{name}({})", names.join(", "));
        let fields = (definition.fields)(&topics, &mut self.request);
        Ok(Operand::Ready(Expr::Feature(Feature { text, fields, compute: definition.compute })))
    }
}

fn constant(operand: &Operand) -> Option<f64> {
    match operand {
        Operand::Ready(Expr::Integer(number)) => Some(*number as f64),
        Operand::Ready(Expr::Float(number)) => Some(*number),
        _ => None,
    }
}
