//! How each metric is named, defined and written.

use ab_harness::analysis::Metric;

use crate::{Cell, Unit};

pub(super) fn name(metric: Metric) -> &'static str {
    match metric {
        Metric::Pass => "pass rate",
        Metric::InputTokens => "input tokens",
        Metric::OutputTokens => "output tokens",
        Metric::Cost => "cost",
        Metric::ToolCalls => "tool calls",
        Metric::Errors => "errors",
        Metric::Rejected => "rejected",
        Metric::Denied => "denied",
        Metric::Redundant => "redundant",
        Metric::WrongTool => "wrong tool",
        Metric::CallsBeforeTouch => "calls before touch",
        Metric::WallMs => "wall time",
        Metric::TotalMs => "total time",
        Metric::ActiveMs => "active time",
    }
}

/// Its name in a sentence, where no definition is at hand.
pub(super) fn noun(metric: Metric) -> &'static str {
    match metric {
        Metric::Errors => "tool errors",
        Metric::Rejected => "rejected calls",
        Metric::Denied => "denied calls",
        Metric::Redundant => "repeated searches",
        Metric::WrongTool => "picks of the wrong tool",
        Metric::CallsBeforeTouch => "calls before reaching the file to edit",
        _ => name(metric),
    }
}

pub(super) fn definition(metric: Metric) -> &'static str {
    match metric {
        Metric::Pass => "Runs that the checker accepted. A timeout is a failure.",
        Metric::InputTokens => "Input plus cache reads and writes, over all of a run's requests.",
        Metric::OutputTokens => "Output, thinking included.",
        Metric::Cost => {
            "US dollars: at the experiment's prices, as the host reports them, or at list prices."
        }
        Metric::ToolCalls => "Calls that the model issued.",
        Metric::Errors => "Tool results that the host marked as failed.",
        Metric::Rejected => "Errors refused before the tool ran: bad arguments or an unknown name.",
        Metric::Denied => "Errors where a permission rule refused the call.",
        Metric::Redundant => "Searches that repeat an earlier one with no edit between.",
        Metric::WrongTool => {
            "Shell calls that did an active tool's job. Never judged: they can only count against \
             the arm that has the tool."
        }
        Metric::CallsBeforeTouch => {
            "Calls before the first that named the file that was then edited, in runs that edited."
        }
        Metric::WallMs => "From starting the host to its exit.",
        Metric::TotalMs => "From the trace's first event to its last.",
        Metric::ActiveMs => "Time in which the model was streaming or a tool was running.",
    }
}

pub(super) fn unit(metric: Metric) -> Unit {
    match metric {
        Metric::Pass => Unit::Share,
        Metric::InputTokens | Metric::OutputTokens => Unit::Tokens,
        Metric::Cost => Unit::Money,
        Metric::WallMs | Metric::TotalMs | Metric::ActiveMs => Unit::Duration,
        _ => Unit::Number,
    }
}

/// A mean per run, rounded for people and exact for programs.
pub(super) fn mean(metric: Metric, mean: Option<f64>) -> Cell {
    mean.map(|value| Cell::Worded { text: unit(metric).cell(value).to_string(), value }).into()
}

/// Words for a gap in a judged metric: `{verb} {size} {more or less}{object}`.
pub(super) struct Phrase {
    pub(super) verb: &'static str,
    pub(super) less: &'static str,
    pub(super) object: &'static str,
}

pub(super) fn phrase(metric: Metric) -> Phrase {
    let (verb, less, object) = match metric {
        Metric::Pass => ("pass", "less", " often"),
        Metric::InputTokens => ("use", "fewer", " input tokens"),
        Metric::Cost => ("cost", "less", ""),
        Metric::Errors => ("hit", "fewer", " tool errors per run"),
        Metric::Rejected => ("make", "fewer", " rejected calls per run"),
        Metric::Redundant => ("make", "fewer", " repeated searches per run"),
        Metric::CallsBeforeTouch => ("make", "fewer", " calls before reaching the file to edit"),
        Metric::OutputTokens => ("use", "fewer", " output tokens"),
        Metric::ToolCalls => ("make", "fewer", " tool calls per run"),
        Metric::Denied => ("make", "fewer", " denied calls per run"),
        Metric::WrongTool => ("pick", "fewer", " wrong tools per run"),
        Metric::WallMs => ("take", "less", " wall time"),
        Metric::TotalMs => ("take", "less", " total time"),
        Metric::ActiveMs => ("take", "less", " active time"),
    };
    Phrase { verb, less, object }
}
