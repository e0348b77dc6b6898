//! Compiles the wanted fields of a ROS type to a flat list of operations.
//!
//! CDR pads each number to its size, so where a field lies depends on where the last string ended, but only on that
//! position modulo 8: its phase. A run of fixed-size fields is therefore laid out here once for each phase.

use std::sync::Arc;
use std::{array, mem};

use super::types::{Length, Number, Type, Types, position};
use super::values::Value;
use super::want::{Pick, Want};

/// Sizes stop growing here. No message is as large, so one that reaches it is malformed, and no sum overflows.
const HUGE: u64 = 1 << 40;
/// An unwanted struct that takes more operations than this is skipped by a shared list of them.
const MAX_INLINED_OPS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Ros1,
    Xcdr1,
    Xcdr2,
}

/// The bytes that something of a fixed size takes, padding included, by the phase at which it starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sizes([u64; 8]);

impl Sizes {
    #[inline]
    pub fn at(&self, start: u64) -> u64 {
        self.0[(start & 7) as usize]
    }

    /// The size of `count` in a row. All but the first are equal, because each ends in the same phase of its own
    /// largest alignment.
    #[inline]
    pub fn times(&self, start: u64, count: usize) -> u64 {
        let Some(others) = (count as u64).checked_sub(1) else { return 0 };
        let first = self.at(start);
        self.at(start + first).saturating_mul(others).saturating_add(first).min(HUGE)
    }

    fn then(self, next: Self) -> Self {
        Self(array::from_fn(|phase| (self.0[phase] + next.at(phase as u64 + self.0[phase])).min(HUGE)))
    }

    fn repeated(self, count: usize) -> Self {
        Self(array::from_fn(|phase| self.times(phase as u64, count)))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Read {
    /// From the start of the run to the end of the last number.
    pub ends: Sizes,
    pub number: Number,
    pub slot: usize,
    /// More than 1 for `float64`s that follow each other, in the message and in the slots.
    pub count: usize,
}

#[derive(Clone, Debug)]
#[repr(u8)] // A plain tag is quicker to switch on than a niche.
pub enum Op {
    Run(Sizes, Vec<Read>),
    Text(Vec<usize>),
    WideText(Vec<usize>),
    /// A value that the type alone decides.
    Known(Vec<usize>, Value<'static>),
    Skip(Arc<[Op]>),
    List(Box<List>),
}

#[derive(Clone, Debug)]
pub enum Stride {
    Fixed(Sizes),
    /// The operations that skip one element.
    Walk(Arc<[Op]>),
}

#[derive(Clone, Debug)]
pub struct List {
    /// `None` where the message gives it.
    pub count: Option<usize>,
    pub stride: Stride,
    pub length_slots: Vec<usize>,
    pub each: Option<Vec<Op>>,
    pub picks: Vec<Pick<Vec<Op>>>,
    /// Nothing after the list is wanted, so its end need not be found.
    pub last: bool,
}

#[derive(Default)]
struct Program {
    ops: Vec<Op>,
    run: Sizes,
    reads: Vec<Read>,
}

impl Program {
    fn advance(&mut self, sizes: Sizes) {
        self.run = self.run.then(sizes);
    }

    /// Reads the number that the run has just passed.
    fn read(&mut self, number: Number, slot: usize) {
        if let Some(last) = self.reads.last_mut()
            && (last.number, number, last.slot + last.count) == (Number::F64, Number::F64, slot)
            && last.ends.0.map(|end| end + 8) == self.run.0
        {
            (last.ends, last.count) = (self.run, last.count + 1);
        } else {
            self.reads.push(Read { ends: self.run, number, slot, count: 1 });
        }
    }

    fn end_run(&mut self) {
        if self.run != Sizes::default() {
            self.ops.push(Op::Run(mem::take(&mut self.run), mem::take(&mut self.reads)));
        }
    }

    fn push(&mut self, op: Op) {
        self.end_run();
        self.ops.push(op);
    }

    /// Does not depend on the position, so the run goes on.
    fn known(&mut self, slots: &[usize], value: Value<'static>) {
        if !slots.is_empty() {
            self.ops.push(Op::Known(slots.to_vec(), value));
        }
    }
}

struct Compiler<'a> {
    types: &'a Types,
    dialect: Dialect,
    /// For each struct, its size or the way to skip it.
    strides: Vec<Stride>,
}

pub fn compile(types: &Types, dialect: Dialect, want: &Want) -> Vec<Op> {
    let mut compiler = Compiler { types, dialect, strides: Vec::new() };
    for id in 0..types.structs.len() {
        let mut program = Program::default();
        compiler.add_fields(&mut program, id, &Want::default(), false);
        let stride = if program.ops.is_empty() {
            Stride::Fixed(program.run)
        } else {
            program.end_run();
            Stride::Walk(program.ops.into())
        };
        compiler.strides.push(stride);
    }
    compiler.program(&types.root, want, true)
}

impl Compiler<'_> {
    fn program(&self, ty: &Type, want: &Want, last: bool) -> Vec<Op> {
        let mut program = Program::default();
        self.add(&mut program, ty, want, last);
        program.end_run();
        program.ops
    }

    fn sizes(&self, number: Number) -> Sizes {
        let size = number.size() as u64;
        let alignment = match self.dialect {
            Dialect::Ros1 => 1,
            Dialect::Xcdr1 => size,
            Dialect::Xcdr2 => size.min(4),
        };
        Sizes(array::from_fn(|phase| (phase as u64).next_multiple_of(alignment) - phase as u64 + size))
    }

    fn stride(&self, element: &Type) -> Stride {
        match element {
            Type::Number(number) => Stride::Fixed(self.sizes(*number)),
            Type::Struct(id) => self.strides[*id].clone(),
            text => Stride::Walk(self.program(text, &Want::default(), false).into()),
        }
    }

    /// With `last`, the program stops after the last wanted field.
    fn add(&self, program: &mut Program, ty: &Type, want: &Want, last: bool) {
        match ty {
            Type::Number(number) => {
                program.advance(self.sizes(*number));
                want.slots.iter().for_each(|&slot| program.read(*number, slot));
            }
            Type::Text => program.push(Op::Text(want.slots.clone())),
            Type::WideText => program.push(Op::WideText(want.slots.clone())),
            Type::Struct(id) => match &self.strides[*id] {
                Stride::Fixed(sizes) if want.is_empty() => program.advance(*sizes),
                Stride::Walk(ops) if want.is_empty() && ops.len() > MAX_INLINED_OPS => {
                    program.push(Op::Skip(ops.clone()));
                }
                _ => self.add_fields(program, *id, want, last),
            },
            Type::List(element, length) => self.add_list(program, element, *length, want, last),
            // No ROS definition has these.
            Type::Enum | Type::Unseen | Type::Mixed => {}
        }
    }

    fn add_fields(&self, program: &mut Program, id: usize, want: &Want, last: bool) {
        program.known(&want.slots, Value::Message);
        let (of, unwanted) = (&self.types.structs[id], Want::default());
        if of.fields.is_empty() && self.dialect != Dialect::Ros1 && !last {
            program.advance(self.sizes(Number::U8));
        }
        let wanted_end = want.fields.keys().filter_map(|name| of.place(name)).max().map_or(0, |place| place + 1);
        let end = if last { wanted_end } else { of.fields.len() };
        for (place, field) in of.fields[..end].iter().enumerate() {
            self.add(program, &field.ty, want.fields.get(&field.name).unwrap_or(&unwanted), last && place + 1 == end);
        }
    }

    fn add_list(&self, program: &mut Program, element: &Type, length: Length, want: &Want, last: bool) {
        let of_numbers = matches!(element, Type::Number(_));
        if self.dialect == Dialect::Xcdr2 && !of_numbers {
            // XCDR2 puts the size in bytes before a list of anything else.
            program.advance(self.sizes(Number::U32));
        }
        let count = if let Length::Fixed(count) = length { Some(count) } else { None };
        // An array of none takes no room, whatever its elements are.
        let stride = if count == Some(0) { Stride::Fixed(Sizes::default()) } else { self.stride(element) };
        match (count, stride) {
            (Some(count), Stride::Fixed(sizes)) if want.each.is_none() && (of_numbers || want.indexes.is_empty()) => {
                program.known(&want.slots, Value::List(count));
                let start = program.run;
                for (at, want) in want.indexes.iter().filter_map(|(&index, want)| Some((position(index, count)?, want)))
                {
                    program.run = start.then(sizes.repeated(at));
                    self.add(program, element, want, false);
                }
                program.run = start.then(sizes.repeated(count));
            }
            (count, stride) => {
                let each = want.each.as_ref().map(|each| self.program(element, each, true));
                let picks = want.picks(|want| self.program(element, want, true));
                let length_slots = want.slots.clone();
                program.push(Op::List(Box::new(List { count, stride, length_slots, each, picks, last })));
            }
        }
    }
}
