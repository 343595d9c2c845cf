//! Which logs make each run.

use std::path::{Path, PathBuf};

use jiff::ZonedDateTime;
use rayon::prelude::*;
use session_model::{Corpus, Edge, Logs, Roles, Timestamp};
use sheet::Sheet;

use super::study::{Pairs, gathered, paired};
use super::{Error, Runs, Unpaired, folders};
use crate::{Analysis, Clock, Figures, Scope, Settings};

/// The logs of the two runs of each scenario.
#[derive(Clone, Debug)]
pub struct Plan {
    names: [String; 2],
    pairs: Vec<(String, [Vec<Part>; 2])>,
    unpaired: Vec<Unpaired>,
    paths: Vec<PathBuf>,
    /// Folders give no order, so their scenarios are put in the order they ran.
    in_order_of_time: bool,
}

/// Some logs of one run, and the window of them that counts.
#[derive(Clone, Debug)]
struct Part {
    description: String,
    paths: Vec<PathBuf>,
    from: Option<Timestamp>,
    to: Option<Timestamp>,
}

impl Plan {
    /// Pairs the logs or folders that have the same relative name under `a` and `b`.
    pub fn from_folders(a: &Path, b: &Path) -> Result<Self, Error> {
        let run = |paths: Vec<PathBuf>| {
            let description =
                paths.first().map(|path| path.display().to_string()).unwrap_or_default();
            vec![Part { description, paths, from: None, to: None }]
        };
        let scenarios = folders::scenarios(a, b)?.into_iter();
        let scenarios =
            scenarios.map(|(name, runs)| (name, runs.into_iter().map(run).collect())).collect();
        let mut unpaired = Vec::new();
        let pairs = paired(scenarios, &mut unpaired);
        let names = match [a, b]
            .map(|path| path.file_name().unwrap_or_default().to_string_lossy().into_owned())
        {
            [a, b] if a == b || a.is_empty() || b.is_empty() => ["a", "b"].map(String::from),
            names => names,
        };
        let paths = vec![a.into(), b.into()];
        Ok(Self { names, pairs, unpaired, paths, in_order_of_time: true })
    }

    /// Reads a manifest: the columns `scenario`, `run`, `path` and, if wanted, `from` and `to`.
    ///
    /// Paths are relative to the manifest, and times without a zone are in that of `now`. Rows with
    /// the same scenario and run are parts of one run.
    pub fn from_manifest(path: &Path, now: &ZonedDateTime) -> Result<Self, Error> {
        let sheet = Sheet::open(path, &["scenario", "run", "path"])?;
        let (mut rows, mut seen) = (Vec::new(), foldhash::HashSet::default());
        for row in sheet.rows() {
            let time = |column, edge| {
                let parsed = row.text(column).map(|text| Timestamp::parse_typed(text, edge, now));
                parsed
                    .transpose()
                    .map_err(|error| row.error(format!("in the column {column}, {error}")))
            };
            let (scenario, run) = (row.required("scenario")?, row.required("run")?);
            let part = Part {
                description: format!(
                    "run {run} of {scenario} ({}, line {})",
                    path.display(),
                    row.line()
                ),
                paths: vec![path.parent().unwrap_or(path).join(row.required("path")?)],
                from: time("from", Edge::Start)?,
                to: time("to", Edge::End)?,
            };
            if !seen.insert((
                scenario.to_owned(),
                run.to_owned(),
                part.paths.clone(),
                part.from,
                part.to,
            )) {
                return Err(row.error("this row repeats an earlier one").into());
            }
            rows.push((scenario.to_owned(), (run.to_owned(), part)));
        }

        let logs = rows.iter().flat_map(|(_, (_, part))| part.paths.iter().cloned());
        let paths = [path.into()].into_iter().chain(logs).collect();

        // The label that comes first in the manifest is run a throughout.
        let labels: Vec<_> = gathered(rows.iter().map(|(_, (run, _))| (run.clone(), ())))
            .into_iter()
            .map(|(run, _)| run)
            .collect();
        let names = <[String; 2]>::try_from(labels.clone()).unwrap_or(["a", "b"].map(String::from));
        let runs_of = |parts| {
            let mut runs = gathered(parts);
            runs.sort_by_cached_key(|(run, _)| labels.iter().position(|label| label == run));
            runs.into_iter().map(|(_, parts)| parts).collect()
        };
        let scenarios =
            gathered(rows).into_iter().map(|(name, parts)| (name, runs_of(parts))).collect();
        let mut unpaired = Vec::new();
        Ok(Self {
            names,
            pairs: paired(scenarios, &mut unpaired),
            unpaired,
            paths,
            in_order_of_time: false,
        })
    }

    /// The files and folders that it was given: the two folders, or the manifest and every path in
    /// it, those of unpaired runs too.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Measures each run on its own, within `scope`. Each corpus that is read goes to `inspect`.
    pub fn measure(
        self,
        settings: &Settings,
        roles: &Roles,
        scope: &Scope,
        mut inspect: impl FnMut(&Corpus),
    ) -> Result<Runs, Error> {
        let parts: Vec<_> = self.pairs.iter().flat_map(|(_, runs)| runs.iter().flatten()).collect();
        let measured: Vec<_> =
            parts.par_iter().map(|part| part.measure(settings, roles, scope)).collect();

        let mut measured = parts.iter().zip(measured);
        let (mut pairs, mut unpaired) = (Vec::new(), self.unpaired.clone());
        for (scenario, runs) in &self.pairs {
            let (mut totals, mut lacks) = ([Figures::default(), Figures::default()], Vec::new());
            for (total, run) in totals.iter_mut().zip(runs) {
                let mut lack = None;
                for (part, outcome) in measured.by_ref().take(run.len()) {
                    match outcome {
                        Ok((corpus, figures)) => {
                            inspect(&corpus);
                            total.add(&figures);
                        }
                        Err(error) if holds_no_run(&error) => {
                            lack = Some(format!("{}: {error}", part.description))
                        }
                        Err(source) => {
                            return Err(Error::Run { run: part.description.clone(), source });
                        }
                    }
                }
                lacks.extend(lack);
            }
            match lacks.first() {
                None => pairs.push((scenario.clone(), totals)),
                why => unpaired.push(Unpaired {
                    scenario: scenario.clone(),
                    runs: 2 - lacks.len(),
                    why: why.cloned(),
                }),
            }
        }
        if self.in_order_of_time {
            pairs.sort_by_key(|(_, [a, _])| a.start);
        }
        Ok(Runs { names: self.names, pairs: Pairs::Measured(pairs), unpaired })
    }
}

/// Whether the logs are there but hold nothing to measure, as opposed to being asked for wrongly.
fn holds_no_run(error: &crate::Error) -> bool {
    use crate::Error::{Logs, NoSuchPhase, NothingPasses, Untimed};
    matches!(
        error,
        Logs(session_model::Error::NoSessions { .. })
            | Untimed { .. }
            | NothingPasses
            | NoSuchPhase(_)
    )
}

impl Part {
    fn measure(
        &self,
        settings: &Settings,
        roles: &Roles,
        scope: &Scope,
    ) -> Result<(Corpus, Figures), crate::Error> {
        let logs = Logs::find(&self.paths)?.with_roles(roles.clone());
        let (corpus, records) = logs.read(|| Clock::new(settings))?;
        let mut scope = scope.clone();
        scope.filter = scope.filter.with_whole_session(&corpus).map_err(|error| match error {
            session_model::Error::NotOneSession { found, .. } if found.is_empty() => {
                crate::Error::NothingPasses
            }
            other => other.into(),
        })?;
        scope.filter.since = scope.filter.since.max(self.from);
        scope.filter.until = scope.filter.until.into_iter().chain(self.to).min();
        let total = Analysis::new(&corpus, records, settings, scope)?.total();
        Ok((corpus, total))
    }
}
