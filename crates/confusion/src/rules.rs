//! Which shell commands are searches, and which do a dedicated tool's job.

use std::str::FromStr;

use serde::Deserialize;
use session_model::shell::{Command, Programs};
use session_model::{Identity, Logs, Roles};

use crate::errors::Diagnoser;
use crate::{TargetId, stand_in};

const SEARCH_COMMANDS: [&str; 6] = ["grep", "rg", "find", "fd", "ls", "tree"];

/// A set of targets is one bit for each.
const MAX_TARGETS: usize = 64;

/// The default roles and rules, and any that a TOML file adds.
///
/// ```
/// let rules: confusion::Rules = r#"
///     search_commands = ["ag"]
///
///     [tools.structural_search]
///     role = "search"
///     path_argument = "root"
///
///     [[wrong_tool]]
///     command = "ast-grep"
///     target = "structural_search"
/// "#
/// .parse()?;
/// # Ok::<(), confusion::RulesError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rules {
    roles: Roles,
    programs: Programs,
    search_commands: Vec<String>,
    rules: Vec<(Rule, TargetId)>,
    targets: Vec<String>,
    /// Of the text that they were read from.
    pub(crate) source: Identity,
}

/// Why a rules file cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RulesError {
    /// It is not TOML, or has a key or value that means nothing here.
    #[error(transparent)]
    Syntax(#[from] toml::de::Error),
    /// Its rules name too many tools.
    #[error("the rules name more than the limit of {MAX_TARGETS} targets")]
    TooManyTargets,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RulesFile {
    tools: Roles,
    search_commands: Vec<String>,
    wrappers: Vec<String>,
    with_subcommands: Vec<String>,
    wrong_tool: Vec<Rule>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    /// A program, and perhaps its subcommand.
    command: Phrase,
    /// A tool's name or duty.
    target: String,
    #[serde(default)]
    with: Vec<Phrase>,
    #[serde(default)]
    without: Vec<Phrase>,
    #[serde(default)]
    needs_file: bool,
    /// Whether one call of the target could do what a command's arguments ask.
    #[serde(skip)]
    fits: Option<Fits>,
}

type Fits = fn(&Command<'_>) -> bool;

/// Words that follow each other in a command.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "String")]
struct Phrase(Vec<String>);

impl<T: AsRef<str>> From<T> for Phrase {
    fn from(text: T) -> Self {
        Self(text.as_ref().split_whitespace().map(str::to_owned).collect())
    }
}

impl Phrase {
    fn is_in(&self, command: &Command<'_>) -> bool {
        let mut rest = command.arguments();
        loop {
            let mut words = rest.clone();
            if self.0.iter().all(|wanted| words.next().is_some_and(|word| is_or_has(word, wanted)))
            {
                return true;
            }
            if rest.next().is_none() {
                return false;
            }
        }
    }
}

/// A one-letter flag may be bundled with others, as in `-ne`.
fn is_or_has(word: &str, wanted: &str) -> bool {
    match (word.as_bytes(), wanted.as_bytes()) {
        ([b'-', letters @ ..], [b'-', letter]) => {
            letters.iter().take_while(|byte| byte.is_ascii_alphabetic()).any(|byte| byte == letter)
        }
        _ => word == wanted,
    }
}

impl Rule {
    fn new(command: &str, target: &str, fits: Fits) -> Self {
        Self { command: command.into(), target: target.into(), fits: Some(fits), ..Self::default() }
    }

    fn matches(&self, command: &Command<'_>) -> bool {
        let [program, subcommand @ ..] = &self.command.0[..] else { return false };
        command.program() == program
            && command.subcommand().take(subcommand.len()).eq(subcommand.iter().map(String::as_str))
            && (!self.needs_file || command.operands().next().is_some())
            && self.with.iter().all(|phrase| phrase.is_in(command))
            && !self.without.iter().any(|phrase| phrase.is_in(command))
            && self.fits.is_none_or(|fits| fits(command))
    }
}

fn default_rules() -> [Rule; 6] {
    [
        Rule::new("cat", "read", stand_in::prints_one_file),
        Rule::new("grep", "grep", stand_in::searches_one_place),
        Rule::new("rg", "grep", stand_in::searches_one_place),
        Rule::new("git grep", "grep", stand_in::searches_one_place),
        Rule::new("sed", "read", stand_in::prints_one_range),
        Rule::new("find", "find", stand_in::finds_by_name),
    ]
}

impl Default for Rules {
    fn default() -> Self {
        Self::extended(RulesFile::default(), Identity::default())
    }
}

impl FromStr for Rules {
    type Err = RulesError;

    /// Reads the TOML that extends the defaults. Its rules are tried before theirs.
    fn from_str(text: &str) -> Result<Self, RulesError> {
        let rules = Self::extended(toml::from_str(text)?, Identity::of(text));
        if rules.targets.len() > MAX_TARGETS { Err(RulesError::TooManyTargets) } else { Ok(rules) }
    }
}

impl Rules {
    fn extended(file: RulesFile, source: Identity) -> Self {
        let rules: Vec<_> = file.wrong_tool.into_iter().chain(default_rules()).collect();
        let mut targets: Vec<_> = rules.iter().map(|rule| rule.target.clone()).collect();
        targets.sort();
        targets.dedup();
        let id = |rule: &Rule| TargetId(targets.partition_point(|name| *name < rule.target) as u8);
        Self {
            roles: file.tools,
            programs: Programs::new(file.wrappers, file.with_subcommands),
            search_commands: SEARCH_COMMANDS
                .map(String::from)
                .into_iter()
                .chain(file.search_commands)
                .collect(),
            rules: rules.into_iter().map(|rule| (rule.clone(), id(&rule))).collect(),
            targets,
            source,
        }
    }

    /// Tells the readers of `logs` about the tools and programs that the file describes.
    pub fn teach(&self, logs: Logs) -> Logs {
        logs.with_roles(self.roles.clone()).with_programs(self.programs.clone())
    }

    /// The tools that the file describes, for [`Logs::with_roles`](session_model::Logs::with_roles).
    pub fn roles(&self) -> &Roles {
        &self.roles
    }

    /// The programs that the file describes, for the names of shell commands.
    pub fn programs(&self) -> &Programs {
        &self.programs
    }

    /// The name of a target of these rules.
    pub fn target(&self, id: TargetId) -> &str {
        self.targets.get(usize::from(id.0)).map_or("", String::as_str)
    }

    pub(crate) fn diagnoser(&self) -> Diagnoser {
        Diagnoser::new(self.programs.clone())
    }

    /// The targets that a tool meets, by its name or its duty.
    pub(crate) fn met_by(&self, name: &str, duty: Option<&str>) -> Targets {
        let met = (0..)
            .zip(&self.targets)
            .filter(|(_, target)| *target == name || Some(target.as_str()) == duty);
        Targets(met.fold(0, |bits, (bit, _): (u8, _)| bits | 1 << bit))
    }

    pub(crate) fn is_search(&self, command: &Command<'_>) -> bool {
        let program = command.program();
        self.search_commands.iter().any(|name| name == program)
    }

    /// The target of the first rule that `command` matches among those for `active`.
    pub(crate) fn first_match(&self, command: &Command<'_>, active: Targets) -> Option<TargetId> {
        let mut rules = self.rules.iter();
        let found = rules.find(|(rule, id)| active.0 >> id.0 & 1 == 1 && rule.matches(command));
        found.map(|(_, id)| *id)
    }
}

/// A set of wrong-tool targets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Targets(u64);

impl std::ops::BitOr for Targets {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
