//! Making tasks from a repository's history.
//!
//! A commit that changes both source and tests is a task: its parent is the starting tree, its
//! tests are the checker and its other changes the solution.

mod commit;
mod folder;
mod npm;
mod outcome;
mod paths;
mod prompt;
mod prove;
mod recipe;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use agent_host::process::Cancel;
pub use outcome::{Dropped, MadeTask, MadeTasks, PromptKind, Reason};
use rayon::prelude::*;

use self::commit::{Candidate, Commit};
use self::folder::Draft;
use self::prompt::Prompt;
use self::prove::{Prover, Refusal};
use self::recipe::{Recipe, Tree};
use super::error::{Attempting, Error, Result};
use super::git;
use super::scratch::ScratchFolder;
use super::task::Shell;

/// Where the tasks go by default, and where [`init`](super::init) looks for them.
pub const HISTORY_FOLDER: &str = "tool-ab-tasks/history";
/// How far back to look when no range is given.
const RECENT_COMMITS: usize = 500;
/// When this many proofs fail and none succeeds, the fault is not in the commits.
const PATIENCE: usize = 12;

/// Which commits to make tasks of, and how to test them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FromGit {
    /// A range such as `v1..main`, or one commit; if none, the recent history.
    pub range: Option<String>,
    /// The test command, in which `{files}` stands for a commit's test files.
    pub test: Option<String>,
    /// The command that installs dependencies.
    pub setup: Option<String>,
    /// How many tasks are enough, those already there included.
    pub count: usize,
    /// How long the tests may take.
    pub timeout: Option<Duration>,
    /// The folder for the tasks.
    pub out: PathBuf,
    /// Whether the tests are kept from writing outside their own folders.
    pub confined: bool,
}

impl Default for FromGit {
    fn default() -> Self {
        let (range, test, setup, timeout) = Default::default();
        Self { range, test, setup, timeout, count: 30, out: HISTORY_FOLDER.into(), confined: true }
    }
}

/// How far the proofs have come.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Proving {
    /// The commits whose proof has ended.
    pub tried: usize,
    /// Those of them that became tasks.
    pub proven: usize,
    /// The most tasks that can still come of it, those proven included.
    pub goal: usize,
}

/// Whether `folder` lies in a checkout whose last commit has tests.
pub fn has_tests(folder: &Path) -> bool {
    let folder = folder.canonicalize().unwrap_or_default();
    let checkout = git::checkout_of(&folder).filter(|root| !git::is_general_folder(root));
    checkout.is_some_and(|root| Tree::at(root, "HEAD").is_ok_and(|tree| tree.has_tests()))
}

/// Makes proven tasks from the history of the checkout that holds `folder`. It adds task folders,
/// each as soon as it is proven, and changes nothing that is there.
pub fn tasks_from_git(
    folder: &Path,
    asked: &FromGit,
    cancel: &Cancel,
    on_progress: impl Fn(Proving) + Sync,
) -> Result<MadeTasks> {
    let folder = folder.canonicalize().trying_to("find", folder)?;
    let checkout = git::checkout_of(&folder)
        .ok_or_else(|| Error::invalid(&folder, "it is not in a git checkout"))?;
    if asked.out.exists() && !asked.out.is_dir() {
        return Err(Error::invalid(&asked.out, "it is not a folder"));
    }
    let shallow =
        git::ask(checkout, &["rev-parse", "--is-shallow-repository"])?.starts_with(b"true");
    let commits = read_commits(checkout, asked.range.as_deref(), shallow)?;
    let mut made = MadeTasks { shallow, ..MadeTasks::default() };
    let candidates = choose(&commits, checkout, asked, &mut made)?;

    let prover = Prover {
        shell: Shell::new(asked.confined, &[], &[])?,
        scratch: ScratchFolder::outside(&[checkout.to_owned()], checkout)?,
        checkout,
        cancel,
    };
    let existing = made.dropped.iter().filter(|it| it.reason == Reason::Exists).count();
    let wanted = asked.count.saturating_sub(existing);
    let make = |candidate: &Candidate<'_>| make_task(candidate, &prover, asked);
    let mut outcomes = until_enough(&candidates, wanted, make, on_progress)?.into_iter();
    for candidate in &candidates {
        let untried = if made.tasks.len() < wanted { Reason::GaveUp } else { Reason::NotNeeded };
        match outcomes.next().unwrap_or(Err((untried, String::new()))) {
            Ok(task) => made.tasks.push(task),
            Err(refusal) => made.dropped.push(dropped(candidate.commit, refusal)),
        }
    }
    Ok(made)
}

fn read_commits(checkout: &Path, range: Option<&str>, shallow: bool) -> Result<Vec<Commit>> {
    let most = range.map_or(Some(RECENT_COMMITS), |range| (!range.contains("..")).then_some(1));
    let name = range.unwrap_or("HEAD");
    let commits = Commit::list(checkout, name, most).unwrap_or_default();
    let problem = match commits.first() {
        None if shallow => format!(
            "this clone is shallow, and has no commits in `{name}`: run `git fetch --unshallow`"
        ),
        None => format!("git finds no commits in `{name}`"),
        Some(newest) if !Tree::at(checkout, &newest.id)?.has_tests() => {
            "it has no tests, and a task needs a commit's tests for its checker".into()
        }
        Some(_) => return Ok(commits),
    };
    Err(Error::invalid(checkout, problem))
}

/// The commits worth proving, newest first. The others go into `made`.
fn choose<'a>(
    commits: &'a [Commit],
    checkout: &Path,
    asked: &FromGit,
    made: &mut MadeTasks,
) -> Result<Vec<Candidate<'a>>> {
    let read = commits.par_iter().map(|commit| commit.candidate(checkout, commits.len() == 1));
    let read: Vec<_> = read.collect::<Result<_>>()?;
    let (existing, mut fixes, mut chosen) =
        (folder::commits_in(&asked.out), HashSet::new(), Vec::new());
    // Oldest first, so that a fix stays and its revert goes.
    for (commit, candidate) in commits.iter().zip(read).rev() {
        let candidate = match candidate {
            Ok(candidate) if !fixes.insert(candidate.fingerprint()) => Err(Reason::Repeat),
            Ok(_) if existing.contains(&commit.id[..8]) => Err(Reason::Exists),
            other => other,
        };
        match candidate {
            Ok(candidate) => chosen.push(candidate),
            Err(reason) => made.dropped.push(dropped(commit, (reason, String::new()))),
        }
    }
    made.dropped.reverse();
    chosen.reverse();
    Ok(chosen)
}

type Outcome = std::result::Result<MadeTask, Refusal>;

fn make_task(candidate: &Candidate<'_>, prover: &Prover<'_>, asked: &FromGit) -> Result<Outcome> {
    let tree = Tree::at(prover.checkout, &candidate.commit.id)?;
    let Some(recipe) = Recipe::of(candidate, &tree, asked) else {
        return Ok(Err((Reason::NoRunner, String::new())));
    };
    let mut draft = Draft { candidate, recipe, prompt: Prompt::of(candidate, prover.checkout) };
    if let Some(refusal) = prover.prove(&mut draft)? {
        return Ok(Err(refusal));
    }
    draft.publish(&asked.out, prover.checkout)?;
    let Prompt { kind: prompt, names_file, .. } = draft.prompt;
    Ok(Ok(MadeTask { id: draft.name(), commit: candidate.commit.id.clone(), prompt, names_file }))
}

/// The outcomes of the first candidates, in order. One is begun only if it may still be wanted, so
/// the tasks are the same on any number of cores.
fn until_enough(
    candidates: &[Candidate<'_>],
    wanted: usize,
    make: impl Fn(&Candidate<'_>) -> Result<Outcome> + Sync,
    on_progress: impl Fn(Proving) + Sync,
) -> Result<Vec<Outcome>> {
    let outcomes = Mutex::new(Vec::<Option<Result<Outcome>>>::new());
    let lock = || outcomes.lock().unwrap_or_else(PoisonError::into_inner);
    let claim = || {
        let mut begun = lock();
        let ended = || begun.iter().flatten();
        let (tried, proven) = (ended().count(), ended().flatten().flatten().count());
        let refused = tried - proven;
        on_progress(Proving { tried, proven, goal: wanted.min(candidates.len() - refused) });
        let failed = ended().flatten().filter(|it| !matches!(it, Err((Reason::NoRunner, _))));
        let is_hopeless =
            (proven == 0 && failed.count() >= PATIENCE) || ended().any(Result::is_err);
        let next = begun.len();
        let candidate = candidates.get(next).filter(|_| !is_hopeless && next - refused < wanted)?;
        begun.push(None);
        Some((next, candidate))
    };
    // Not rayon's own threads: one that waits for an install could take up work that needs it too.
    std::thread::scope(|scope| {
        for _ in 0..rayon::current_num_threads() {
            scope.spawn(|| {
                while let Some((index, candidate)) = claim() {
                    let outcome = make(candidate);
                    lock()[index] = Some(outcome);
                }
            });
        }
    });
    lock().drain(..).flatten().collect()
}

fn dropped(commit: &Commit, (reason, output): Refusal) -> Dropped {
    Dropped { commit: commit.id.clone(), subject: commit.subject().into(), reason, output }
}
