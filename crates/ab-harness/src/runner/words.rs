//! Wording that several messages and commands share.

/// `; did you mean …?` if one of `known` is close to `typed`, and otherwise all of them.
pub(crate) fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    /// The threshold of clap's suggestions.
    const CLOSE: f64 = 0.7;
    let known: Vec<_> = known.into_iter().collect();
    let likeness = |name: &str| strsim::jaro(&typed.to_lowercase(), &name.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(best) if likeness(best) > CLOSE => format!("; did you mean `{best}`?"),
        Some(_) => format!("; there are {}", known.join(", ")),
        None => String::new(),
    }
}

/// The last line of `output` that says anything, cut to a length that fits a report.
pub(crate) fn last_line(output: &str) -> Option<String> {
    let line = output.lines().map(str::trim).rfind(|line| !line.is_empty())?;
    Some(line.chars().take(300).collect())
}

/// A long message on one line. Its start says what failed, and its end often why.
pub(crate) fn abridged(message: &str) -> String {
    const START: usize = 100;
    const END: usize = 200;
    let line: Vec<char> =
        message.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect();
    match line.len() > START + END {
        true => {
            line[..START].iter().chain(&[' ', '…', ' ']).chain(&line[line.len() - END..]).collect()
        }
        false => line.into_iter().collect(),
    }
}

/// `word` as a shell reads it back.
pub(crate) fn quoted(word: impl AsRef<std::path::Path>) -> String {
    shlex::try_quote(&word.as_ref().to_string_lossy()).unwrap_or_default().into_owned()
}
