//! Counts, money and lists, as toolgauge's sentences write them.
//!
//! ```
//! assert_eq!(phrase::counted(1204, "call"), "1,204 calls");
//! assert_eq!(phrase::listed(["a", "b", "c"]), "a, b and c");
//! ```

use std::fmt::Display;

/// A number with commas between its thousands.
pub fn grouped(n: u64) -> String {
    match n {
        ..1000 => n.to_string(),
        _ => format!("{},{:03}", grouped(n / 1000), n % 1000),
    }
}

/// A count with its noun, which takes an `s` in the plural: `1 call`, `1,204 calls`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(0);
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// Items as a phrase: `a`, `a and b`, `a, b and c`.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match items.as_slice() {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}

/// Like [`listed`], but a long list ends after five: `a, b, c, d, e and 7 more`.
pub fn first_few(items: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 5;
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    // To name one more takes no longer than to count it.
    if items.len() > SHOWN + 1 {
        let rest = items.split_off(SHOWN).len();
        items.push(format!("{} more", grouped(rest as u64)));
    }
    listed(items)
}

/// US dollars: whole ones from a thousand, and three significant digits below ten cents.
///
/// ```
/// let shown = [0.0, 0.0176, 0.5, 3.4812, 1234.5].map(phrase::money);
/// assert_eq!(shown, ["$0", "$0.0176", "$0.50", "$3.48", "$1,235"]);
/// ```
pub fn money(dollars: f64) -> String {
    let sign = if dollars < 0.0 { "-" } else { "" };
    match dollars.abs() {
        0.0 => "$0".into(),
        x @ ..0.1 => format!("{sign}${x:.*}", decimals_for(x, 3)),
        x @ ..1000.0 => format!("{sign}${x:.2}"),
        x => format!("{sign}${}", grouped(x.round() as u64)),
    }
}

/// The decimal places that show `digits` significant digits of a fraction, up to eight.
pub fn decimals_for(fraction: f64, digits: usize) -> usize {
    ((-fraction.log10()).ceil() as usize + digits - 1).min(8)
}
