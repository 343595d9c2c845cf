//! Noting which shell command each call runs or polls.
//!
//! The history has labels only if a fold needs content, which also costs sizes and paths.

use std::num::NonZeroU32;

use compact_str::CompactString;
use foldhash::HashMap;
use session_model::shell::{Programs, Script};
use session_model::{Call, CallId};

use crate::record::Commands;

#[derive(Debug)]
pub(super) struct Labeller<'s> {
    programs: &'s Programs,
    script: Script,
    label: String,
    labels: HashMap<CompactString, NonZeroU32>,
    of_calls: Vec<Option<NonZeroU32>>,
    in_scripts: Vec<(CallId, bool)>,
}

impl<'s> Labeller<'s> {
    pub(super) fn new(programs: &'s Programs) -> Self {
        let (script, label, labels, of_calls, in_scripts) = Default::default();
        Self { programs, script, label, labels, of_calls, in_scripts }
    }

    #[inline]
    pub(super) fn call(&mut self, call: &Call<'_>) {
        let label = self.label(call).or_else(|| *self.of_calls.get(call.continues?.index())?);
        self.of_calls.push(label);
        if label.is_some() && call.parent.is_some() {
            self.in_scripts.push((call.id, false));
        }
    }

    /// Notes that the host recorded how long `call` ran.
    #[inline]
    pub(super) fn timed(&mut self, call: CallId) {
        if let Ok(index) = self.in_scripts.binary_search_by_key(&call, |&(id, _)| id) {
            self.in_scripts[index].1 = true;
        }
    }

    fn label(&mut self, call: &Call<'_>) -> Option<NonZeroU32> {
        let command = call.command?;
        let script = call.script.unwrap_or_else(|| self.script.parse(command));
        script.label(self.programs, &mut self.label)?;
        let next = NonZeroU32::MIN.saturating_add(self.labels.len() as u32);
        Some(*self.labels.entry(self.label.as_str().into()).or_insert(next))
    }

    pub(super) fn finish(&mut self) -> Commands {
        let mut labels = vec![Box::default(); self.labels.len()];
        self.labels.drain().for_each(|(label, id)| labels[id.get() as usize - 1] = label.into());
        let timed = self.in_scripts.drain(..).filter_map(|(id, is_timed)| is_timed.then_some(id));
        Commands {
            labels: labels.into(),
            timed_in_scripts: timed.collect(),
            of_calls: self.of_calls.drain(..).collect(),
        }
    }
}
