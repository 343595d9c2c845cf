use active_time::{Figures, Guesses};
use session_model::{Host, Millis};

use super::Breakdown;
use crate::text::{counted, listed};
use crate::{Cell, Document};

pub(super) fn add(breakdown: &Breakdown, document: &mut Document) {
    let total = &breakdown.total;
    let times = total.times;
    let part =
        |time: Millis| format!("{} ({})", Cell::from(time), Cell::share(time.0, times.total().0));
    let at_least = if times.unsplit > Millis::ZERO { "at least " } else { "" };
    let idle = match times.idle {
        Millis::ZERO => String::new(),
        idle => format!(" {} was waiting for a first token.", part(idle)),
    };
    document.finding(format!(
        "The agent took {}, and was active for {at_least}{}: {} generating and {} in tools.{idle}",
        Cell::from(times.total()),
        part(times.active()),
        Cell::from(times.generation),
        Cell::from(times.tool),
    ));
    if times.unsplit > Millis::ZERO {
        document.finding(format!(
            "{} is unsplit: {}",
            part(times.unsplit),
            unsplit(total, breakdown.whole_answer_host)
        ));
    }
    if times.human > Millis::ZERO {
        document.finding(format!(
            "Another {} was a person's, and is not in the total.{}",
            Cell::from(times.human),
            guesses(total.guesses),
        ));
    }
    if total.guesses.stalls > Millis::ZERO {
        let stalls = Cell::from(total.guesses.stalls);
        document.finding(format!(
            "Answers stalled for {stalls}, in silences of over 2 minutes. That is unsplit."
        ));
    }
    if let [first, ..] = &breakdown.untimed_files[..] {
        let logs = counted(breakdown.untimed_files.len(), "log");
        document.warning(format!("Left out for having no times: {logs}, such as {first}."));
    }
    if !breakdown.unopened_phases.is_empty() {
        document.warning(format!(
            "No prompt or slash command opens the phase {}.",
            listed(&breakdown.unopened_phases)
        ));
    }
    crate::intake::warn(&breakdown.intake, document);
}

fn unsplit(total: &Figures, whole_answer_host: Option<Host>) -> String {
    let times = total.times;
    let bounds = format!(
        "True active time is between {} and {}.",
        Cell::from(times.active()),
        Cell::from(times.active() + times.unsplit),
    );
    if let Some(host) = whole_answer_host.filter(|_| times.generation == Millis::ZERO) {
        return format!(
            "{host}'s logs stamp only the end of each answer, so active time \
             is tool time alone and all the model's time is here. {bounds}"
        );
    }
    let known = match total.requests_split {
        0 => "no request".to_owned(),
        split => format!("{} of requests", Cell::share(split, total.requests)),
    };
    format!(
        "the logs cannot tell waiting from generating there. They give the first token of {known}. {bounds}"
    )
}

fn guesses(guesses: Guesses) -> String {
    let named = [
        (guesses.held_edits, "edits held for permission"),
        (guesses.overdue_shells, "shell calls that outlasted their timeout"),
        (guesses.beyond_recorded, "calls that outlasted their recorded duration"),
        (guesses.turn_excess, "turns that outlasted their recorded duration"),
        (guesses.away, "long silences"),
    ];
    let made = named.iter().filter(|(time, _)| *time > Millis::ZERO);
    match listed(made.map(|(time, what)| format!("{} from {what}", Cell::from(*time)))) {
        list if list.is_empty() => list,
        list => format!(" Of that, guesses moved {list}."),
    }
}
