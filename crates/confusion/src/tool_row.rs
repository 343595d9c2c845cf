//! The figures of one tool.

use std::collections::BTreeMap;

use serde::Serialize;
use session_model::{Bytes, ErrorKind, Host, LocatedCall, Outcome, Percentiles, Role};

use crate::summary::count;
use crate::{CallScore, Pick, Rules, Signal};

/// The figures of one tool of one host.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ToolRow {
    /// The host.
    pub host: Host,
    /// The tool.
    pub name: String,
    /// What it does.
    pub role: Role,
    /// Calls that the model issued.
    pub calls: u64,
    /// Those that have no result.
    pub unanswered: u64,
    /// Results marked as failed, the rejected and the denied included.
    pub errors: Option<u64>,
    /// Errors where the tool or its use was at fault.
    pub faults: Option<u64>,
    /// All errors, by kind.
    pub errors_by_kind: BTreeMap<ErrorKind, u64>,
    /// Errors from before the tool ran: bad arguments or an unknown name.
    pub rejected: Option<u64>,
    /// Errors where a person or a permission rule refused or cancelled the call.
    pub denied: Option<u64>,
    /// Searches that repeat an earlier one, with no edit or write between and the same output.
    pub redundant: u64,
    /// Results whose text was already in the context.
    pub rereads: u64,
    /// Results that the host left part of out.
    pub cut_short: u64,
    /// Calls that only waited.
    pub polls: u64,
    /// Shell calls that did the job of a tool recorded as active. Unknown for a shell none of
    /// whose calls has a recorded tool set.
    pub wrong_tool: Option<u64>,
    /// Among calls with no recorded set, those that did the job of a tool seen to run earlier.
    pub wrong_tool_inferred: u64,
    /// `wrong_tool`, by the tool passed over.
    pub wrong_tool_by_target: BTreeMap<String, u64>,
    /// `wrong_tool_inferred`, by the tool passed over.
    pub wrong_tool_inferred_by_target: BTreeMap<String, u64>,
    /// Calls for which the log does not record the active tools.
    pub unscored_calls: u64,
    /// Calls that scripts made. Unknown if none is logged, and some script hides its calls.
    pub nested_calls: Option<u64>,
    /// Those that failed, likewise.
    pub nested_errors: Option<u64>,
    /// Those of them that were faults, in a script that did not fail.
    pub nested_faults: Option<u64>,
    /// Whether the logs show every call that this host's scripts made. If not, those figures
    /// are lower bounds.
    pub nested_calls_complete: bool,
    /// The sizes of its results.
    pub bytes: Sizes,
}

/// The sizes of a tool's results.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Sizes {
    /// Their percentiles.
    #[serde(flatten)]
    pub percentiles: Percentiles<Bytes>,
    /// Their sum.
    pub total: Bytes,
    /// All of them, in no order.
    #[serde(skip)]
    pub each: Vec<Bytes>,
}

impl ToolRow {
    pub(crate) fn new(host: Host, name: &str, role: Role) -> Self {
        Self {
            host,
            name: name.to_owned(),
            role,
            calls: 0,
            unanswered: 0,
            errors: None,
            faults: None,
            errors_by_kind: BTreeMap::new(),
            rejected: None,
            denied: None,
            redundant: 0,
            rereads: 0,
            cut_short: 0,
            polls: 0,
            wrong_tool: None,
            wrong_tool_inferred: 0,
            wrong_tool_by_target: BTreeMap::new(),
            wrong_tool_inferred_by_target: BTreeMap::new(),
            unscored_calls: 0,
            nested_calls: None,
            nested_errors: None,
            nested_faults: None,
            nested_calls_complete: true,
            bytes: Sizes::default(),
        }
    }

    pub(crate) fn add(&mut self, call: &LocatedCall<'_>, score: CallScore, rules: &Rules) {
        // A patch is an edit or a write by what it holds, and the shell can apply one.
        if call.role != self.role
            && matches!(call.role, Role::Shell | Role::Edit)
            && self.role != Role::Shell
        {
            self.role = call.role;
        }
        self.redundant += u64::from(score.redundant);
        if call.is_nested() {
            *self.nested_calls.get_or_insert(0) += 1;
            *self.nested_errors.get_or_insert(0) +=
                u64::from(call.outcome().is_some_and(Outcome::is_error));
            *self.nested_faults.get_or_insert(0) +=
                u64::from(Signal::Faults.holds_for(call, score));
            return;
        }
        self.calls += 1;
        self.unanswered += u64::from(call.result.is_none());
        self.unscored_calls += u64::from(!call.tools_recorded);
        self.rereads += u64::from(score.reread);
        self.cut_short += u64::from(score.cut_short);
        self.polls += u64::from(call.is_poll);
        self.bytes.each.extend(call.size());
        if let Some(kind) = score.error {
            *self.errors_by_kind.entry(kind).or_default() += 1;
        }
        if let Some(outcome) = call.outcome().filter(|&outcome| outcome != Outcome::Unknown) {
            *self.errors.get_or_insert(0) += u64::from(outcome.is_error());
            *self.rejected.get_or_insert(0) += u64::from(outcome == Outcome::Rejected);
            *self.denied.get_or_insert(0) += u64::from(outcome == Outcome::Denied);
        }
        match score.pick {
            Some(Pick::Recorded(id)) => count(&mut self.wrong_tool_by_target, rules.target(id)),
            Some(Pick::Inferred(id)) => {
                count(&mut self.wrong_tool_inferred_by_target, rules.target(id))
            }
            None => {}
        }
    }

    pub(crate) fn finish(mut self) -> Self {
        if self.errors.is_none() && self.host.habits().records_outcomes {
            (self.errors, self.rejected, self.denied) = (Some(0), Some(0), Some(0));
        }
        let faults = self.errors_by_kind.iter().filter(|(kind, _)| kind.is_fault());
        self.faults = self.errors.map(|_| faults.map(|(_, count)| count).sum());
        if self.nested_calls.is_none() && self.nested_calls_complete {
            (self.nested_calls, self.nested_errors, self.nested_faults) =
                (Some(0), Some(0), Some(0));
        }
        let unknown =
            self.role == Role::Shell && self.calls > 0 && self.unscored_calls == self.calls;
        self.wrong_tool = (!unknown).then(|| self.wrong_tool_by_target.values().sum());
        self.wrong_tool_inferred = self.wrong_tool_inferred_by_target.values().sum();
        self.bytes.total = self.bytes.each.iter().copied().sum();
        self.bytes.percentiles = Percentiles::of(&mut self.bytes.each);
        self
    }
}
