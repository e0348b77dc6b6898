//! The numbers of one topic as named series, for exports. Unlike a history, it has no limit on a list's length.

use std::collections::HashMap;

use crate::{
    decode::{Kind, Layout, Plan, Value, Values},
    message::Channel,
    path::{Path, Step},
    rules::{
        eval::number,
        fields::{Field, Use},
    },
};

/// A longer list is bulk data, such as a scan, and is taken only where it was named.
const MOST_UNNAMED: usize = 64;
const MOST_SERIES: usize = 65_536;
/// Lists that name the elements of the lists beside them, whose order may differ from message to message.
const NAME_LISTS: [&str; 2] = ["name", "joint_names"];

#[derive(Default)]
pub struct Series {
    pub name: String,
    /// For text: what the values are indexes into.
    pub labels: Vec<String>,
    pub times_ns: Vec<i64>,
    pub values: Vec<f64>,
}

struct Column {
    path: Path,
    is_named: bool,
    /// It lies beside the list of names.
    is_by_name: bool,
    /// The series of each element so far.
    series: Vec<usize>,
}

struct Reader {
    layout: Layout,
    /// It reads the columns, and then the list of names.
    plan: Plan,
    columns: Vec<Column>,
    values: Vec<Values>,
}

#[derive(Default)]
struct Shelf {
    series: Vec<Series>,
    by_name: HashMap<String, usize>,
}

/// Gathers `fields` of the messages that it is given; with none, every number.
#[derive(Default)]
pub struct Gatherer {
    fields: Vec<Path>,
    readers: HashMap<usize, Reader>,
    shelf: Shelf,
    /// Why something could not be read, worded to follow the topic's name.
    pub problem: Option<String>,
    pub malformed: usize,
}

impl Gatherer {
    pub fn new(fields: Vec<Path>) -> Self {
        Self { fields, ..Self::default() }
    }

    /// `number` tells the topic's channels apart.
    pub fn add(&mut self, number: usize, channel: &Channel, time_ns: i64, data: &[u8]) {
        let is_settled =
            |reader: &Reader| !reader.layout.is_open() || (self.problem.is_none() && !self.fields.is_empty());
        if !self.readers.get(&number).is_some_and(is_settled) {
            self.prepare(number, channel, data);
        }
        let Some(Reader { layout, plan, columns, values }) = self.readers.get_mut(&number) else { return };
        if plan.read(data, values).is_err() {
            self.malformed += 1;
            return;
        }
        let Some((names, values)) = values.split_last() else { return };
        for (column, values) in columns.iter_mut().zip(values) {
            // An empty cell or an absent key changes nothing.
            let is_absent = layout.is_open() && values.len() == 1 && values.get(0) == Value::Unknown;
            if !is_absent && (column.is_named || values.len() <= MOST_UNNAMED) {
                self.shelf.put(column, values, names, time_ns);
            }
        }
    }

    /// The series so far, in the order of the fields. The next ones start empty.
    pub fn take(&mut self) -> Vec<Series> {
        let mut order: Vec<_> = self.readers.iter().collect();
        order.sort_by_key(|(number, _)| **number);
        let columns = order.iter().flat_map(|(_, reader)| reader.columns.iter().enumerate());
        let mut places: Vec<_> =
            columns.flat_map(|(place, column)| column.series.iter().map(move |&series| (place, series))).collect();
        places.sort_unstable();
        let mut shelf = std::mem::take(&mut self.shelf);
        self.readers.values_mut().flat_map(|reader| &mut reader.columns).for_each(|column| column.series.clear());
        let taken = places.into_iter().map(|(_, series)| std::mem::take(&mut shelf.series[series]));
        taken.filter(|series| !series.times_ns.is_empty()).collect()
    }

    /// A JSON topic shows its fields as it goes, so this is done again while any may still come.
    fn prepare(&mut self, number: usize, channel: &Channel, data: &[u8]) {
        let known = self.readers.remove(&number);
        let layout = known.as_ref().map_or_else(|| Layout::new(channel), |reader| Ok(reader.layout.clone()));
        let mut layout = match layout {
            Ok(layout) => layout,
            Err(why) => return self.problem = Some(format!("cannot be decoded: {why}.")),
        };
        layout.learn(data);
        self.problem = None;
        let mut paths = if self.fields.is_empty() { numbers_under(&layout, &[]) } else { Vec::new() };
        for path in &self.fields {
            let field = Field::new(vec![path.clone()], Use::Exists, 0);
            match field.resolve(&layout).map(|_| layout.kind(path)) {
                Err(problem) => self.problem = Some(problem),
                Ok(Ok(Kind::List)) if layout.kind(&path.with(Step::Each)) != Ok(Kind::Message) => {
                    paths.push((path.with(Step::Each), true));
                }
                Ok(Ok(Kind::List | Kind::Message)) => paths.extend(numbers_under(&layout, std::slice::from_ref(path))),
                Ok(_) => paths.push((path.clone(), true)),
            }
        }
        let names = NAME_LISTS.map(|name| Path::of(name).with(Step::Each));
        let names = names.into_iter().find(|names| layout.kind(names) == Ok(Kind::Text));
        let mut earlier = known.map(|reader| reader.columns).unwrap_or_default();
        let columns: Vec<_> = (paths.into_iter())
            .map(|(path, is_named)| {
                let same = earlier.iter_mut().find(|column| column.path == path);
                let series = same.map(|column| std::mem::take(&mut column.series)).unwrap_or_default();
                let is_by_name = names.is_some() && matches!(path.0[..], [Step::Field(_), Step::Each]);
                Column { path, is_named, is_by_name, series }
            })
            .collect();
        let paths: Vec<_> = columns.iter().map(|column| column.path.clone()).chain(names).collect();
        let values = vec![Values::default(); columns.len() + 1];
        self.readers.insert(number, Reader { plan: layout.plan(&paths), layout, columns, values });
    }
}

/// The numbers at or under some paths, each list of them as one path.
fn numbers_under(layout: &Layout, only: &[Path]) -> Vec<(Path, bool)> {
    let mut paths = Vec::new();
    for column in layout.scalars(only).columns() {
        let mut path = column.path.clone();
        if let Some(last @ Step::Index(_)) = path.0.last_mut() {
            *last = Step::Each;
        }
        let is_number = matches!(column.kind, Kind::Bool | Kind::Integer | Kind::Float | Kind::Enum);
        if is_number && layout.kind(&column.path) != Ok(Kind::List) && !paths.contains(&(path.clone(), false)) {
            paths.push((path, false));
        }
    }
    paths
}

impl Shelf {
    fn find(&mut self, name: String) -> Option<usize> {
        if !self.by_name.contains_key(&name) && self.series.len() < MOST_SERIES {
            self.by_name.insert(name.clone(), self.series.len());
            self.series.push(Series { name: name.clone(), ..Series::default() });
        }
        self.by_name.get(&name).copied()
    }

    fn put(&mut self, column: &mut Column, values: &Values, names: &Values, time_ns: i64) {
        let element = |path: &Path, label: &str| match path.to_string() {
            whole if whole.is_empty() => "value".to_owned(),
            whole => whole.replacen("[:]", &format!("[{label}]"), 1),
        };
        if column.is_by_name && !names.is_empty() {
            for (name, value) in names.iter().zip(values.iter()) {
                let Value::Text(name) = name else { continue };
                let Some(series) = self.find(element(&column.path, name)) else { continue };
                column.series.extend((!column.series.contains(&series)).then_some(series));
                self.push(series, time_ns, value);
            }
            return;
        }
        for index in column.series.len()..values.len() {
            let Some(series) = self.find(element(&column.path, &index.to_string())) else { break };
            column.series.push(series);
        }
        // A list that has grown shorter must not leave its old tail in force.
        for (index, &series) in column.series.iter().enumerate() {
            self.push(series, time_ns, values.get(index));
        }
    }

    fn push(&mut self, series: usize, time_ns: i64, value: Value) {
        let series = &mut self.series[series];
        series.times_ns.push(time_ns);
        series.values.push(match value {
            Value::Text(text) => {
                if series.labels.last().is_none_or(|last| last != text) {
                    series.labels.push(text.to_owned());
                }
                (series.labels.len() - 1) as f64
            }
            _ => number(value).unwrap_or(f64::NAN),
        });
    }
}
