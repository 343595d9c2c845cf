//! The calls of a finished script that left no event.

use simd_json::Node;

use super::outline::{Runs, Site};
use super::{Script, Scripts, Stray, push};
use crate::readers::Sink;
use crate::readers::codex::completion::{Work, emit_command};
use crate::readers::codex::output::{self, Progress, Report};
use crate::readers::codex::processes::Processes;
use crate::readers::pairing::OpenCall;
use crate::readers::patch::Patch;
use crate::readers::sink::NewCall;
use crate::{Identity, Json, Outcome};

/// How the errors begin that only one tool throws.
const ERRORS: &[(&str, &str)] = &[
    ("apply_patch ", "apply_patch"),
    ("patch rejected", "apply_patch"),
    ("exec_command failed", "exec_command"),
    ("write_stdin ", "write_stdin"),
    ("Exit code:", "shell_command"),
    ("unable to locate image", "view_image"),
    ("unable to process image", "view_image"),
    ("image path `", "view_image"),
];

/// The script's own errors come with a stack, and those of its calls do not.
const STACK: &str = "\n    at ";

impl Scripts {
    /// Emits the calls that surely ran, and says whether there may have been others.
    pub(super) fn emit_unreported(
        &mut self,
        script: &Script,
        report: Report<'_>,
        blocks: Json<'_>,
        processes: &mut Processes,
        sink: &mut Sink<'_>,
    ) -> bool {
        let (outline, sites) = (&script.outline, &script.outline.sites);
        let error = match report.progress {
            Progress::Threw(error) => error,
            _ => "",
        };
        let was_refused = report.progress == Progress::Untold
            && (report.end.outcome == Outcome::Rejected || blocks.text().contains("PreToolUse"));
        if was_refused || (error.starts_with("SyntaxError") && !error.contains(STACK)) {
            return false;
        }
        let culprit = self.culprit(script, error);
        // Every site before this one was reached.
        let reached = match report.progress {
            Progress::Completed => sites.len(),
            _ => sites.iter().rposition(|site| site.is_reported).max(culprit).unwrap_or(0),
        };
        let stopped_there = (culprit.is_some() || script.last_threw) && !outline.is_parallel;
        let is_unexplained = !error.is_empty() && !error.contains(STACK) && culprit.is_none();
        let mut printed = printed_results(sites, blocks).into_iter();

        let mut hides_calls = outline.is_partial;
        for (index, site) in sites.iter().enumerate() {
            let printed = site.returns_exit_code().then(|| printed.next()).flatten();
            if culprit == Some(index) {
                let call = emit(script, index, processes, sink);
                sink.result(&call, report.end.outcome.into(), error);
                hides_calls |= site.runs == Runs::AnyNumber && !self.would_report(site);
            } else if site.is_reported {
                hides_calls |= site.runs == Runs::AnyNumber && outline.catches;
            } else if index < reached && site.runs == Runs::Once {
                let outcome = self.emit_returned(script, index, printed, processes, sink);
                // With no event to come, the script may hide a failure.
                hides_calls |= outcome == Outcome::Unknown && !self.would_report(site);
            } else if index < reached || !stopped_there {
                // A call that is refused, or fails before it starts, leaves no event.
                hides_calls |= !self.would_report(site) || outline.catches || is_unexplained;
            }
        }
        hides_calls
    }

    /// Whether each call from `site` that ran has left an event, or will.
    fn would_report(&self, site: &Site) -> bool {
        site.is_reported
            || site.work == Work::Patch
            || (self.has_events && site.work != Work::Other)
    }

    /// The site whose call threw `error` and left no event, if only one can have.
    fn culprit(&self, script: &Script, error: &str) -> Option<usize> {
        let missing = output::missing_tool(error);
        let never_started = missing.is_some()
            || error.starts_with("apply_patch verification")
            || output::opening_words(error) == Outcome::Rejected;
        let is_a_calls = !error.is_empty() && !error.contains(STACK) && !script.last_threw;
        if !never_started && !is_a_calls {
            return None;
        }
        let by_wording = || ERRORS.iter().find(|(opening, _)| error.starts_with(opening));
        let tool = missing.or_else(|| by_wording().map(|&(_, tool)| tool));
        let sites = &script.outline.sites;
        // An error in unknown words may be a hook's, about a call that has been reported.
        let is_known = tool.is_some() || output::opening_words(error).is_error();
        if !is_known && sites.iter().any(|site| site.is_reported) {
            return None;
        }
        let mut suspects = sites.iter().enumerate().filter(|(_, site)| {
            let is_named =
                |tool| site.name == tool || (tool == "apply_patch" && site.work == Work::Patch);
            (!site.is_reported || site.runs == Runs::AnyNumber) && tool.is_none_or(is_named)
        });
        let (index, first) = suspects.next()?;
        let would_have_shown = missing.is_some() || self.would_report(first);
        (would_have_shown || suspects.next().is_none()).then_some(index)
    }

    /// Emits a call that returned to its script, with its result if the script `printed` that.
    fn emit_returned(
        &mut self,
        script: &Script,
        index: usize,
        printed: Option<Report<'_>>,
        processes: &mut Processes,
        sink: &mut Sink<'_>,
    ) -> Outcome {
        let site = &script.outline.sites[index];
        let call = emit(script, index, processes, sink);
        let is_command = site.returns_exit_code() && !site.continues_process();
        let is_untold = is_command || site.work == Work::Mcp || script.outline.catches;
        let outcome = if is_untold { Outcome::Unknown } else { Outcome::Success };
        let Report { mut end, progress } = printed.unwrap_or(outcome.into());
        let polled =
            site.process.filter(|&id| site.continues_process() && processes.call(id).is_some());
        match (progress, polled) {
            (Progress::Exited, Some(process)) => {
                processes.end(process, end.outcome, sink);
                (end.outcome, end.timed_out) = (Outcome::Success, false);
            }
            (Progress::Running(process), _) if is_command => processes.start(process, call.id),
            (Progress::Untold, _) if is_command => {
                let command = site.is_literal.then(|| Identity::of(&site.text));
                push(
                    &mut self.strays,
                    Stray { call: call.id, command, script_ended: sink.origin.at },
                );
            }
            _ => {}
        }
        sink.result(&call, end, "");
        end.outcome
    }
}

/// The results of a script's commands and polls, if it printed one for each and some are needed.
fn printed_results(sites: &[Site], blocks: Json<'_>) -> Vec<Report<'static>> {
    let sites = || sites.iter().filter(|site| site.returns_exit_code());
    if sites().all(|site| site.is_reported) || sites().any(|site| site.runs != Runs::Once) {
        return Vec::new();
    }
    let results = blocks.items().filter_map(|block| output::printed(block.get("text").text()));
    Some(results.collect::<Vec<_>>()).filter(|all| all.len() == sites().count()).unwrap_or_default()
}

fn emit(script: &Script, index: usize, processes: &Processes, sink: &mut Sink<'_>) -> OpenCall {
    let site = &script.outline.sites[index];
    let text = [Node::String(&site.text)];
    let call = NewCall {
        identity: script.identity.and_number(index as u64),
        parent: Some(script.id),
        continues: site
            .process
            .filter(|_| site.continues_process())
            .and_then(|id| processes.call(id)),
        is_poll: site.only_waits,
        name: if site.work == Work::Patch { "apply_patch" } else { &site.name },
        arguments: Json::new(&text),
        ..NewCall::default()
    };
    match site.work {
        Work::Command if site.is_literal => {
            emit_command(call, &site.text, site.workdir.as_deref(), sink)
        }
        Work::Patch => sink.call(&Patch::of_text(&site.text).applied_by(call)),
        _ => sink.call(&call),
    }
}
