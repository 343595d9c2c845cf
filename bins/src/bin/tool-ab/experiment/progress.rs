//! Telling the user how an experiment is going, on standard error.

use std::io::Write;
use std::time::Duration;

use ::report::Cell;
use ::report::text::{listed, plain, shorten};
use ab_harness::runner::{Forecast, Progress, RunnerEvent};
use ab_harness::stored::{CostBasis, RunOutcome, RunRecord};
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Prints a line. With standard error gone, the experiment still goes on.
pub(super) fn say(line: &str) {
    writeln!(anstream::stderr().lock(), "{line}").ok();
}

/// Does `work` under a spinner, on a terminal.
pub(super) fn while_checking<T>(work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    spinner.set_message("Proving the tasks and capturing the arms");
    spinner.enable_steady_tick(Duration::from_millis(100));
    work()
}

/// A line for each attempt, and on a terminal a bar below them.
pub(super) struct Display {
    bar: ProgressBar,
    has_bar: bool,
    rehearsal: bool,
    names_model: bool,
}

impl Display {
    pub(super) fn new(start: Progress, rehearsal: bool, names_model: bool) -> Self {
        let style = ProgressStyle::with_template("{bar:10} {pos}/{len} runs, {wide_msg}");
        let bar = ProgressBar::new(start.planned as u64).with_finish(ProgressFinish::AndClear);
        Self {
            has_bar: !bar.is_hidden(),
            bar: bar.with_style(style.unwrap_or(ProgressStyle::default_bar())),
            rehearsal,
            names_model,
        }
    }

    pub(super) fn show(&self, event: RunnerEvent<'_>) {
        match event {
            RunnerEvent::Progressed(progress) => {
                self.bar.set_position(progress.done as u64);
                self.bar.set_message(format!(
                    "{} running, {}",
                    progress.in_flight,
                    self.status(progress)
                ));
            }
            RunnerEvent::Finished(run, progress) => {
                self.bar.suspend(|| self.finished(run, progress))
            }
            RunnerEvent::ChangedByUser(files) => self.bar.suspend(|| {
                let files = shorten(&listed(files.iter().map(|file| file.display())), 300);
                tracing::warn!(
                    "{files} changed, though not by a run; the runs keep to their snapshot"
                );
            }),
            RunnerEvent::Stopping(halt) => {
                self.bar.suspend(|| say(&plain(&format!("Stopping the runs in flight: {halt}."))));
            }
            _ => {}
        }
    }

    fn finished(&self, run: &RunRecord, progress: Progress) {
        let color = match run.outcome {
            RunOutcome::Pass => AnsiColor::Green,
            RunOutcome::Fail | RunOutcome::Timeout => AnsiColor::Red,
            _ => AnsiColor::Yellow,
        };
        let (color, dim) = (color.on_default(), Style::new().dimmed());
        let (Progress { done, planned, .. }, key) = (progress, &run.key);
        let width = planned.to_string().len();
        let model = if self.names_model { format!(" {}", key.model) } else { String::new() };
        let name = format!("{}{model} {} #{}", key.task, key.arm, key.repeat);
        let assumed = if run.cost_basis == CostBasis::Assumed { " assumed" } else { "" };
        let took = run.wall_ms.map(|wall| format!(", {}", Cell::from(wall))).unwrap_or_default();
        // On a terminal the bar has this.
        let status =
            if !self.has_bar { format!(" | {}", self.status(progress)) } else { String::new() };
        say(&format!(
            "[{done:>width$}/{planned}] {color}{}{color:#} {} {dim}({}{assumed}{took}){status}{dim:#}",
            run.outcome,
            plain(&name),
            run.cost,
        ));
        if let Some(reason) = run.reason.as_ref().filter(|_| run.outcome != RunOutcome::Stopped) {
            say(&format!("    {}", plain(reason)));
        }
        if let Some(fault) = &run.score_error {
            tracing::warn!("the trace of that run could not be scored: {fault}");
        }
        for flag in &run.flags {
            tracing::warn!("a call of that run {flag}");
        }
    }

    fn status(&self, progress: Progress) -> String {
        let left = progress.time_left.filter(|_| progress.done < progress.planned);
        let left = left.map(|left| match left.as_secs() + 1 {
            seconds @ ..100 => format!(", about {seconds} s left"),
            seconds => format!(", about {} min left", (seconds + 30) / 60),
        });
        let to_come = progress.forecast.filter(|forecast| forecast.runs > 0);
        let to_come = to_come.map(|forecast| format!(", {} to come", range(forecast)));
        [Some(spending(progress, self.rehearsal)), to_come, left].into_iter().flatten().collect()
    }
}

/// As in `$1.20 to $3.40`.
pub(super) fn range(Forecast { low, high, .. }: Forecast) -> String {
    format!("{} to {}", Cell::Money(low.dollars()), Cell::Money(high.dollars()))
}

/// As in `$0.42 of $5.00 spent`.
pub(super) fn spending(Progress { spent, cap, .. }: Progress, rehearsal: bool) -> String {
    let of_cap = cap.map(|cap| format!(" of {cap}")).unwrap_or_default();
    match rehearsal {
        true if spent == ab_harness::Usd::ZERO => "rehearsal".into(),
        true => format!("rehearsal, a pretend {spent}{of_cap}"),
        false => format!("{spent}{of_cap} spent"),
    }
}
