//! Pieces of a finding's sentences.

use phrase::listed;

use crate::sums::Sum;

const LONGEST_NAME: usize = 64;

/// How many contributors a sentence names.
const NAMED: usize = 3;

/// Whether a name from a log can stand in a command, a setting or an instruction as it is.
pub(crate) fn is_name(name: &str) -> bool {
    name.len() <= LONGEST_NAME
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}

/// A name from a log, cut to a length that leaves room for its sentence.
pub(crate) fn short(name: &str) -> String {
    match name.floor_char_boundary(LONGEST_NAME) {
        end if end == name.len() => name.into(),
        end => format!("{}…", &name[..end]),
    }
}

/// The sentences that are not empty.
pub(crate) fn sentences<'a>(all: impl IntoIterator<Item = &'a str>) -> String {
    Vec::from_iter(all.into_iter().filter(|sentence| !sentence.is_empty())).join(" ")
}

/// Such as `All of it is from sed.` or `The dearest are sed, rg and cat.`
pub(crate) fn dearest(contributors: &[(&str, Sum)]) -> String {
    let names = listed(contributors.iter().take(NAMED).map(|(name, _)| short(name)));
    match contributors.len() {
        ..=NAMED => format!("All of it is from {names}."),
        _ => format!("The dearest are {names}."),
    }
}
