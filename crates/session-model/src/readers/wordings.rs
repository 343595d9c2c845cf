//! What a host's own words in a result mean. Each reader has its table in its `wordings.rs`.

use crate::{ErrorKind, Host, Outcome, ResultText};

/// No schema names a parameter at greater length.
const LONGEST_PARAMETER: usize = 64;

/// The words that a host puts into results.
pub(crate) struct Wordings {
    /// Its error messages. The first that fits decides.
    pub(super) messages: &'static [Messages],
    /// What stands before and after the name of a declared parameter that a call got wrong.
    pub(super) parameters: &'static [(&'static str, &'static str)],
    /// Takes off what the host writes around a tool's output or error.
    pub(super) output: fn(ResultText<'_>) -> ResultText<'_>,
    /// Whether such an output has the host's note that it left some out.
    pub(super) is_cut_short: fn(ResultText<'_>) -> bool,
}

/// Messages that mean the same.
pub(super) struct Messages {
    pub(super) outcome: Outcome,
    pub(super) kind: ErrorKind,
    /// How the first line begins. `*` stands for any text, and a last `$` for the line's end.
    patterns: &'static [&'static str],
}

/// The call never ran.
pub(super) const fn rejected(kind: ErrorKind, patterns: &'static [&'static str]) -> Messages {
    Messages { outcome: Outcome::Rejected, kind, patterns }
}

/// The call was refused or cancelled.
pub(super) const fn refused(kind: ErrorKind, patterns: &'static [&'static str]) -> Messages {
    Messages { outcome: Outcome::Denied, kind, patterns }
}

/// The tool ran and failed.
pub(super) const fn failed(kind: ErrorKind, patterns: &'static [&'static str]) -> Messages {
    Messages { outcome: Outcome::Failed, kind, patterns }
}

impl Wordings {
    /// The outcome that `message` stands for, if it is one of the host's.
    #[inline]
    pub(super) fn outcome(&self, message: &str) -> Option<Outcome> {
        self.fitting(message).next().map(|messages| messages.outcome)
    }

    fn fitting(&self, message: &str) -> impl Iterator<Item = &'static Messages> {
        let line = message.lines().next().unwrap_or_default();
        self.messages.iter().filter(move |one| one.patterns.iter().any(|own| fits(own, line)))
    }
}

fn fits(pattern: &str, line: &str) -> bool {
    // Most lines part from most patterns at once.
    if !pattern.starts_with('*') && pattern.as_bytes().first() != line.as_bytes().first() {
        return false;
    }
    let (pattern, is_whole) = pattern.strip_suffix('$').map_or((pattern, false), |own| (own, true));
    let mut parts = pattern.split('*');
    let rest = parts.next().and_then(|opening| line.strip_prefix(opening));
    let rest = parts.fold(rest, |rest, part| Some(rest?.split_once(part)?.1));
    rest.is_some_and(|rest| !is_whole || rest.is_empty())
}

impl Host {
    /// A converted log keeps the words of whichever host it is from.
    fn wordings(self) -> impl Iterator<Item = &'static Wordings> {
        let is_any = self.habits().retells_other_logs;
        let hosts = Self::ALL.into_iter().filter(move |&host| is_any || host == self);
        hosts.map(|host| host.format().wordings)
    }

    /// A tool's own output or error, without what this host writes around it.
    #[inline]
    pub fn output(self, result: ResultText<'_>) -> ResultText<'_> {
        self.wordings().fold(result, |text, wordings| (wordings.output)(text))
    }

    /// Whether this host notes in an [output](Self::output) that it left some of it out.
    #[inline]
    pub fn is_cut_short(self, output: ResultText<'_>) -> bool {
        self.wordings().any(|wordings| (wordings.is_cut_short)(output))
    }

    /// The kind of error that an [output](Self::output) with this `outcome` stands for, if it is a
    /// message of this host's that tells.
    pub fn error_kind(self, outcome: Outcome, message: &str) -> Option<ErrorKind> {
        let mut fitting = self.wordings().flat_map(|wordings| wordings.fitting(message));
        let found = fitting.find(|one| outcome == Outcome::Failed || one.outcome == outcome);
        found.map(|one| one.kind).filter(|&kind| kind != ErrorKind::Other)
    }

    /// The declared parameter that a message about bad arguments blames. Of a nested one, this is
    /// the outermost name: those below it may be the model's own words.
    pub fn blamed_parameter(self, message: &str) -> Option<&str> {
        let places = self.wordings().flat_map(|wordings| wordings.parameters);
        // A copy of the arguments may follow a blank line.
        let lines = message.lines().take_while(|line| !line.is_empty());
        let mut paths = places.flat_map(|(before, after)| {
            lines.clone().filter_map(move |line| line.split_once(before)?.1.split_once(after))
        });
        paths.find_map(|(path, _)| path.split(['.', '[', '/']).next().filter(|name| is_name(name)))
    }
}

/// Validators call the arguments as a whole `root`.
fn is_name(word: &str) -> bool {
    (1..=LONGEST_PARAMETER).contains(&word.len())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        && word != "root"
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn a_pattern_holds_from_the_start_of_the_line() {
        assert!(fits("Tool * not found", "Tool x not found here") && fits("* late", "too late"));
        assert!(!fits("Tool * not found", "No Tool x not found") && !fits("a*b", ""));
        assert!(fits("aborted$", "aborted") && !fits("aborted$", "aborted twice"));
    }
}
