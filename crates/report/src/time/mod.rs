//! Where the time went: the reports of `active-time`.

mod charts;
mod findings;
mod pair_charts;
mod pairs;
mod rows;
mod tables;

use active_time::{Analysis, Figures, Gap, Grouping, Lane, ModelEstimate, Row, ToolTimes};
use jiff::tz::TimeZone;
use serde::Serialize;
use session_model::{Host, Intake, Timestamp};

pub use self::pairs::pairs;
use crate::text::counted;
use crate::{Cell, Document};

/// Everything that the report shows, as data.
#[derive(Clone, Debug, Serialize)]
pub struct Breakdown {
    #[serde(flatten)]
    intake: Intake,
    /// Files left out because they have no times.
    untimed_files: Vec<String>,
    /// Phases that no prompt opens.
    unopened_phases: Vec<String>,
    total: Figures,
    by: &'static str,
    rows: Vec<Row>,
    /// In place of `rows`, for an experiment.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    arms: Vec<ArmRow>,
    tools: Vec<ToolTimes>,
    gaps: Vec<Gap>,
    estimates: Vec<ModelEstimate>,
    /// The host of all the logs, if it stamps only the end of each answer.
    #[serde(skip)]
    whole_answer_host: Option<Host>,
    /// For a single session.
    #[serde(skip)]
    lanes: Vec<Lane>,
}

#[derive(Clone, Debug, Serialize)]
struct ArmRow {
    arm: String,
    #[serde(flatten)]
    figures: Figures,
}

impl Breakdown {
    /// Draws the figures from `analysis`, with a row for each of `grouping` and the `gaps` longest.
    pub fn new(analysis: &Analysis<'_>, grouping: &Grouping, gaps: usize) -> Self {
        let (rows, (estimates, (tools, gaps))) = rayon::join(
            || analysis.rows(grouping),
            || rayon::join(|| analysis.estimates(), || (analysis.tools(), analysis.gaps(gaps))),
        );
        let conversations = || analysis.history().conversations();
        Self {
            intake: analysis.history().intake(),
            untimed_files: analysis
                .untimed_files()
                .map(|file| file.path.display().to_string())
                .collect(),
            unopened_phases: analysis.unopened_phases().map(str::to_owned).collect(),
            whole_answer_host: (conversations().next().map(|one| one.host)).filter(|&host| {
                host.habits().stamps_whole_answers && conversations().all(|one| one.host == host)
            }),
            total: Figures::total_of(&rows),
            by: grouping.id(),
            rows,
            arms: Vec::new(),
            tools,
            gaps,
            estimates,
            lanes: if analysis.history().is_one_session() { analysis.lanes() } else { Vec::new() },
        }
    }

    /// The same, with a row for each of `arms`, whose logs were read apart.
    #[must_use]
    pub fn by_arm(self, arms: Vec<(String, Self)>) -> Self {
        let arms = arms.into_iter().map(|(arm, its)| ArmRow { arm, figures: its.total }).collect();
        Self { by: "arm", rows: Vec::new(), arms, ..self }
    }

    /// The findings, then the tables and charts, with times of day in `zone`.
    pub fn document(&self, zone: &TimeZone) -> Document {
        let mut document = Document::new("Where the time went");
        let span = self.total.start.zip(self.total.end);
        let span =
            span.map(|(start, end)| format!(", {} to {}", minute(start, zone), minute(end, zone)));
        document.subtitle(format!(
            "{} in {} ({}){}",
            counted(self.total.requests, "request"),
            counted(self.intake.files, "log"),
            Cell::Bytes(self.intake.size),
            span.unwrap_or_default(),
        ));
        findings::add(self, &mut document);

        document.heading("Timeline").chart(charts::timeline(&self.lanes));
        document.heading(format!("By {}", self.by));
        match self.arms.is_empty() {
            true => rows::add(self, zone, &mut document),
            false => rows::add_arms(self, &mut document),
        }
        document.heading("Longest waits for the model").list(self.gaps.iter().map(tables::gap));
        document.heading("Tool durations").table(tables::tools(&self.tools));
        document.heading("Estimate of the model's time");
        tables::estimates(&self.estimates, &mut document);
        document
    }
}

fn minute(at: Timestamp, zone: &TimeZone) -> String {
    zone.to_datetime(at.into()).strftime("%Y-%m-%d %H:%M").to_string()
}
