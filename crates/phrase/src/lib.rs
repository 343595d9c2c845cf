//! Counts and lists, as toolgauge's sentences write them.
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
