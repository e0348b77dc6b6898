//! How numbers, times and near misses are put into sentences.

use crate::message::SECOND_NS;

/// Four significant digits, and whole numbers in full.
pub fn number(value: f64) -> String {
    rounded(value, 4.0)
}

/// `0.6 m`, or the bare number.
pub fn quantity(value: f64, unit: &str) -> String {
    with_unit(number(value), unit)
}

/// The same, to two digits.
pub fn rough(value: f64, unit: &str) -> String {
    with_unit(rounded(value, 2.0), unit)
}

pub fn with_unit(amount: String, unit: &str) -> String {
    if unit.is_empty() { amount } else { format!("{amount} {unit}") }
}

fn rounded(value: f64, digits: f64) -> String {
    if !value.is_finite() {
        return value.to_string();
    }
    if value.abs() >= 1e15 || (value != 0.0 && value.abs() < 1e-4) {
        return format!("{value:.2e}");
    }
    let decimals = if value.fract() == 0.0 { 0.0 } else { (digits - 1.0 - value.abs().log10().floor()).max(0.0) };
    let text = format!("{:.*}", decimals as usize, value + 0.0);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

pub fn seconds(duration_ns: i64) -> f64 {
    duration_ns as f64 / SECOND_NS as f64
}

/// `1.25 s`, or the largest unit that keeps the number readable.
pub fn duration(duration_ns: i64) -> String {
    let value = seconds(duration_ns);
    if value != 0.0 && value.abs() < 0.1 {
        return format!("{} ms", rounded(value * 1e3, 3.0));
    }
    let units = [(31_557_600.0, "years"), (86_400.0, "days"), (3_600.0, "h"), (60.0, "min")];
    let (size, unit) = units.into_iter().find(|(size, _)| value.abs() >= 5.0 * size).unwrap_or((1.0, "s"));
    format!("{} {unit}", rounded(value / size, 3.0))
}

/// `1 message`, `2 messages`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// Text from a recording, in quotes, cut to a length that suits a sentence.
pub fn quoted(text: &str) -> String {
    const MOST: usize = 120;
    let shown: String = text.chars().take(MOST).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("\"{shown}{}\"", if text.chars().nth(MOST).is_some() { "…" } else { "" })
}

/// The known name that `wanted` most likely meant.
pub fn nearest<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = wanted.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let contained = wanted.len().min(name.len()) > 2 && (name.contains(&wanted) || wanted.contains(&name));
        strsim::normalized_damerau_levenshtein(&wanted, &name) + if contained { 0.4 } else { 0.0 }
    };
    known.into_iter().map(|name| (likeness(name), name)).reduce(|a, b| if b.0 > a.0 { b } else { a }).map(|best| best.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_four_digits_and_whole_numbers_keep_all() {
        let shown = [0.1f32 as f64, 1234567.0, -0.0, 12.3456, 0.00001234, f64::NAN].map(number);
        assert_eq!(shown, ["0.1", "1234567", "0", "12.35", "1.23e-5", "NaN"]);
    }

    #[test]
    fn the_nearest_name_survives_a_typo_or_a_namespace() {
        assert_eq!(nearest("windwo", ["when", "window", "for"]), Some("window"));
        assert_eq!(nearest("/odom", ["/rosout", "/robot1/odom", "/mode"]), Some("/robot1/odom"));
    }
}
