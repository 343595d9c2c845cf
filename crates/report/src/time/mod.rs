//! Where the time went: the reports of `active-time`.

mod charts;
mod durations;
mod estimates;
mod figures;
mod findings;
mod gaps;
mod guesses;
mod pair_charts;
mod pair_findings;
mod pairs;
mod rows;

use active_time::{
    Analysis, CommandTimes, Figures, Gap, Grouping, ModelEstimate, ModelTime, RecurringWait, Row,
    SessionTimeline, ToolTimes,
};
use jiff::tz::TimeZone;
use serde::Serialize;
use session_model::{Host, Intake};

pub use self::pairs::pairs;
use crate::session::{minute, short_id};
use crate::text::counted;
use crate::{Cell, Document, Evidence, Statement};

/// How many sessions a page can open, and how many waits it marks in each.
const SESSIONS_OPENED: usize = 50;
const WAITS_MARKED: usize = 5;

const LANES_DRAWN: usize = 24;

/// How many waits a page lists unasked.
const GAPS_ON_PAGE: usize = 20;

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
    model_time: ModelTime,
    by: &'static str,
    rows: Vec<Row>,
    /// In place of `rows`, for an experiment.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    arms: Vec<ArmRow>,
    tools: Vec<ToolTimes>,
    commands: Vec<CommandTimes>,
    gaps: Vec<Gap>,
    recurring_waits: Vec<RecurringWait>,
    estimates: Vec<ModelEstimate>,
    #[serde(skip)]
    layout: Layout,
    /// The host of all the logs, if it stamps only the end of each answer.
    #[serde(skip)]
    whole_answer_host: Option<Host>,
    /// The session of all the logs, if there is only one.
    #[serde(skip)]
    only_session: Option<(String, SessionTimeline)>,
    /// The sessions whose rows open on a page.
    #[serde(skip)]
    opened: Vec<(String, SessionTimeline)>,
    #[serde(skip)]
    is_for_page: bool,
    #[serde(skip)]
    has_data_table: bool,
}

/// What the main table is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Layout {
    /// Rows, of which the longest come first if there are many.
    Ranked,
    /// Rows that keep their order in time.
    Hours,
    Periods,
    Arms,
    Commands,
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
        let waits = || (analysis.gaps(gaps), analysis.recurring_waits());
        let (estimates, (rows, (tools, commands), (gaps, recurring_waits))) = rayon::join(
            || analysis.estimates(),
            || (analysis.rows(grouping), analysis.durations(), waits()),
        );
        let (history, total) = (analysis.history(), Figures::total_of(&rows));
        let first = history.conversations().next();
        let only_session = first.filter(|_| history.is_one_session()).map(|one| &*one.session);
        Self {
            intake: history.intake(),
            untimed_files: analysis
                .untimed_files()
                .map(|file| file.path.display().to_string())
                .collect(),
            unopened_phases: analysis.unopened_phases().map(str::to_owned).collect(),
            model_time: ModelTime::new(&total.times, &estimates),
            total,
            by: grouping.id(),
            rows,
            arms: Vec::new(),
            tools,
            commands,
            gaps,
            recurring_waits,
            estimates,
            layout: match grouping {
                Grouping::Hour(_) => Layout::Hours,
                Grouping::Period(..) => Layout::Periods,
                _ => Layout::Ranked,
            },
            whole_answer_host: first.map(|one| one.host).filter(|&host| {
                host.habits().stamps_whole_answers
                    && history.conversations().all(|one| one.host == host)
            }),
            only_session: timelines(analysis, only_session.as_slice()).pop(),
            opened: Vec::new(),
            is_for_page: false,
            has_data_table: true,
        }
    }

    /// The same, with what the reader of a page cannot ask for afterwards: the longest waits, and
    /// the timelines of the longest sessions.
    #[must_use]
    pub fn for_page(self, analysis: &Analysis<'_>) -> Self {
        let gaps =
            if self.gaps.is_empty() { analysis.gaps(GAPS_ON_PAGE) } else { self.gaps.clone() };
        let sessions = rows::longest_sessions(&self.rows).take(SESSIONS_OPENED);
        let sessions = Vec::from_iter(sessions.filter(|_| self.only_session.is_none()));
        let opened = timelines(analysis, &sessions);
        Self { gaps, opened, is_for_page: true, ..self.for_people() }
    }

    /// The same, whose document leaves out the rows for CSV and TSV. They are most of a large one.
    #[must_use]
    pub fn for_people(self) -> Self {
        Self { has_data_table: false, ..self }
    }

    /// The same, with a row for each of `arms`, whose logs were read apart.
    #[must_use]
    pub fn by_arm(self, arms: Vec<(String, Self)>) -> Self {
        let arms = arms.into_iter().map(|(arm, its)| ArmRow { arm, figures: its.total }).collect();
        Self { by: "arm", layout: Layout::Arms, rows: Vec::new(), arms, ..self }
    }

    /// The same, with every shell command in place of the rows.
    #[must_use]
    pub fn by_command(self) -> Self {
        Self { by: "command", layout: Layout::Commands, rows: Vec::new(), ..self }
    }

    /// The findings, then the tables and charts, with times of day in `zone`.
    pub fn document(&self, zone: &TimeZone) -> Document {
        let mut document = Document::new(self.title());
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

        if let Some((_, timeline)) = &self.only_session {
            document.heading("Timeline").chart(charts::timeline(timeline, LANES_DRAWN, zone));
        }
        match self.layout {
            Layout::Ranked | Layout::Hours | Layout::Periods => {
                rows::add(self, zone, &mut document)
            }
            Layout::Arms => rows::add_arms(self, &mut document),
            Layout::Commands => {}
        }
        gaps::add(self, zone, &mut document);
        durations::add(self, &mut document);
        estimates::add(&self.estimates, &mut document);
        guesses::add(self.total.guesses, &mut document);
        document
    }

    /// `text`, about `rows` of a `section` that every format shows. A page links to them.
    fn linked(
        &self,
        text: String,
        section: &str,
        rows: impl IntoIterator<Item = String>,
    ) -> Statement {
        if self.is_for_page {
            Evidence::new("", section).rows(rows).after(text)
        } else {
            text.into()
        }
    }

    fn title(&self) -> String {
        let session = self.only_session.as_ref().filter(|(id, _)| !id.is_empty());
        let session = session.map(|(id, _)| format!(" in session {}", short_id(id)));
        let by = (self.by != Grouping::Session.id()).then(|| format!(", by {}", self.by));
        format!("Where the time went{}{}", session.unwrap_or_default(), by.unwrap_or_default())
    }
}

fn timelines(analysis: &Analysis<'_>, sessions: &[&str]) -> Vec<(String, SessionTimeline)> {
    sessions
        .iter()
        .map(|&id| id.to_owned())
        .zip(analysis.timelines(sessions, WAITS_MARKED))
        .collect()
}
