//! The functions of the rule language.

use super::{Operand, Parsed, Parser, constant};
use crate::{
    message::SECOND_NS,
    rules::{
        expr::Expr,
        features::{Arguments, FEATURES, Feature, last_true},
        fields::Use,
    },
    words,
};

const FUNCTIONS: [&str; 6] = ["abs", "contains", "lately", "number", "prev", "silent"];

impl Parser<'_> {
    fn topic_argument(&mut self) -> Parsed<usize> {
        let name = self.scanner.topic()?;
        Ok(self.topic_named(&name))
    }

    /// Reads the arguments of the call that starts at `at`.
    pub(super) fn call(&mut self, name: &str, at: usize) -> Parsed<Operand> {
        match name {
            "abs" => {
                let inner = self.nested(Self::sum)?;
                Ok(Operand::Ready(Expr::Abs(Box::new(self.settle(inner, Use::Number)?))))
            }
            "number" => {
                let inner = self.nested(Self::atom)?;
                Ok(Operand::Ready(Expr::Number(Box::new(self.settle(inner, Use::Text)?))))
            }
            "contains" => {
                let text = self.nested(Self::atom)?;
                self.scanner.expect(",")?;
                let part = self.nested(Self::atom)?;
                Ok(Operand::Ready(Expr::Contains(self.pair(text, part, Use::Text)?)))
            }
            "lately" => self.lately(at).map(Operand::Ready),
            "prev" => self.field().map(|named| Operand::Field { named, previous: true }),
            "silent" => self.topic_argument().map(|topic| Operand::Silent { topic, at }),
            _ => self.feature_call(name, at).map(Operand::Ready),
        }
    }

    fn lately(&mut self, at: usize) -> Parsed<Expr> {
        let was_optional = std::mem::replace(&mut self.is_optional, true);
        let condition = self.nested(Self::or).and_then(|inner| self.settle(inner, Use::Truth))?;
        self.is_optional = was_optional;
        let (text, fields) = (self.scanner.since(at).to_owned(), condition.fields());
        let seconds = if self.scanner.symbol(",") { constant(&self.nested(Self::atom)?) } else { None };
        let Some(seconds) = seconds.filter(|seconds| (0.0..1e6).contains(seconds) && !fields.is_empty()) else {
            return Err(self
                .scanner
                .error_at(at, "give a test of some field, and seconds, as in lately(/joy.buttons[0], 2)"));
        };
        let index = self.request.wanted.feature(Feature { text, fields: fields.clone(), start: last_true(condition) });
        Ok(Expr::Lately { index, within_ns: (seconds * SECOND_NS as f64).round() as i64, fields })
    }

    fn feature_call(&mut self, name: &str, at: usize) -> Parsed<Expr> {
        let Some(definition) = FEATURES.iter().find(|feature| feature.name == name) else {
            let known: Vec<_> = FUNCTIONS.into_iter().chain(FEATURES.iter().map(|feature| feature.name)).collect();
            let nearest = words::nearest(name, known.iter().copied()).unwrap_or_default();
            let cause = format!("unknown function `{name}`; did you mean `{nearest}`? Known: {}", known.join(", "));
            return Err(self.scanner.error_at(at, &cause));
        };
        let misuse = self.scanner.error_at(at, &format!("write it as {name}({})", definition.example.join(", ")));
        let (mut given, mut shown) = (Arguments::default(), Vec::new());
        while shown.is_empty() || self.scanner.symbol(",") {
            if definition.example.get(shown.len()).ok_or(&misuse)?.starts_with('"') {
                let Some(Expr::Text(text)) = self.scanner.literal()? else { return Err(misuse) };
                shown.push(words::quoted(&text));
                given.texts.push(text);
            } else {
                let topic = self.topic_argument()?;
                shown.push(self.request.wanted.topics[topic].name.clone());
                given.topics.push(topic);
            }
        }
        if !definition.count.contains(&shown.len()) {
            return Err(misuse);
        }
        let text = format!("{name}({})", shown.join(", "));
        self.request.asked.clear();
        let start = (definition.plan)(&given, &mut self.request);
        let mut fields = std::mem::take(&mut self.request.asked);
        let index = self.request.wanted.feature(Feature { text: text.clone(), fields: fields.clone(), start });
        fields.retain(|field| given.topics.contains(&field.topic));
        Ok(Expr::Feature { index, text, definition, fields })
    }
}
