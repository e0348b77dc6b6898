//! Narrows a field to the elements that pass its filters, as in `status[:]{name=="lidar"}.level`.

use super::{eval::compare, expr::Comparison};
use crate::decode::{Value, Values};

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Integer(i128),
    Float(f64),
    Text(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    /// The field that it reads, and how many `[:]` lead to that. At zero it tests the whole message.
    pub slot: usize,
    pub depth: usize,
    pub comparison: Comparison,
    pub literal: Literal,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    pub tests: Vec<Test>,
    /// For each `[:]` after the first: the slot of its lists' lengths.
    pub lengths: Vec<usize>,
    /// A message in which nothing passes leaves the earlier values in force.
    pub holds: bool,
}

/// Walks the values of nested lists, which are read end to end.
#[derive(Default)]
pub struct Walk {
    /// For each depth: the element that the next value lies in, and where that ends in the depth below.
    places: Vec<(usize, usize)>,
    kept: Values,
}

impl Selection {
    pub fn is_plain(&self) -> bool {
        self.tests.is_empty() && self.lengths.is_empty()
    }

    /// Narrows `fields[slot]` in place, and notes which element of the outermost list each value lies in.
    pub fn apply(&self, slot: usize, fields: &mut [Values], earlier: &Values, walk: &mut Walk) {
        let Walk { places, kept } = walk;
        // JSON gives one unknown value for a list that is absent.
        let length = |depth: usize, element| match fields[self.lengths[depth]].get(element) {
            Value::List(length) => length,
            _ => 1,
        };
        places.clear();
        places.extend((0..self.lengths.len()).map(|depth| (0, length(depth, 0))));
        kept.clear();
        for (index, value) in fields[slot].iter().enumerate() {
            let mut inner = index;
            for (depth, (element, end)) in places.iter_mut().enumerate().rev() {
                while inner >= *end {
                    *element += 1;
                    *end += length(depth, *element);
                }
                inner = *element;
            }
            let passes = self.tests.iter().all(|test| {
                let element = test.depth.checked_sub(1).map_or(0, |depth| places.get(depth).map_or(index, |at| at.0));
                let literal = match &test.literal {
                    Literal::Integer(number) => Value::Integer(*number),
                    Literal::Float(number) => Value::Float(*number),
                    Literal::Text(text) => Value::Text(text),
                };
                compare(test.comparison, fields[test.slot].get(element), literal) == Some(true)
            });
            if passes {
                kept.push_of(inner, value);
            }
        }
        if kept.is_empty() && self.holds {
            (0..earlier.len()).for_each(|index| kept.push_of(earlier.element(index), earlier.get(index)));
        }
        std::mem::swap(&mut fields[slot], kept);
    }
}
