//! Errors that are alike.

use std::cmp::Reverse;

use bitcode::{Decode, Encode};
use foldhash::{HashMap, HashSet};
use session_model::{CallId, ErrorKind, Host, Identity, LocatedCall};

use super::{Diagnosis, recovery};
use crate::list::own_error;
use crate::{CallScore, Excerpt, Signal, ToolUse};

/// What sets an error apart from others of its kind. It holds none of its text.
#[derive(Clone, Debug, Encode, Decode)]
pub(crate) struct ErrorNote {
    pub(crate) call: CallId,
    message: Identity,
    parameter: Option<Box<str>>,
}

impl From<Diagnosis<'_>> for ErrorNote {
    fn from(Diagnosis { call, message, parameter, .. }: Diagnosis<'_>) -> Self {
        Self { call, message: Identity::of(message), parameter: parameter.map(Into::into) }
    }
}

/// Errors of one tool and one kind whose messages differ only in paths and numbers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cluster<'a> {
    /// The host.
    pub host: Host,
    /// The tool.
    pub tool: &'a str,
    /// Why the calls failed.
    pub kind: ErrorKind,
    /// The declared parameter that they got wrong, if the host names one.
    pub parameter: Option<&'a str>,
    /// The calls that failed, in order of file and line. There is at least one.
    pub calls: Vec<LocatedCall<'a>>,
    /// For faults, the calls between each and the next success on the same file or command, if that
    /// came within ten. Each is here once, and none is among `calls`. Some may have been other work.
    pub recovery: Vec<LocatedCall<'a>>,
}

impl Cluster<'_> {
    /// The message, with paths and numbers masked, from the records of an
    /// [`Excerpts`](crate::Excerpts) fold. Where a command's output tells no more than its kind
    /// does, this is the command's label.
    pub fn message<'e>(&self, excerpts: &'e [Vec<Excerpt>]) -> Option<&'e str> {
        self.calls.iter().find_map(|&call| Excerpt::of(call, excerpts)?.message())
    }
}

impl ToolUse<'_> {
    /// All errors in clusters, the largest first. Where a script failed with its call, the error is
    /// the script's alone.
    pub fn clusters(&self) -> Vec<Cluster<'_>> {
        self.clusters_of(self.calls())
    }

    /// The same for the errors that show `signal`.
    pub fn clusters_showing(&self, signal: Signal) -> Vec<Cluster<'_>> {
        self.clusters_of(self.showing(signal).into_iter())
    }

    fn clusters_of<'s>(
        &'s self,
        calls: impl Iterator<Item = (LocatedCall<'s>, CallScore)>,
    ) -> Vec<Cluster<'s>> {
        let (mut clusters, mut places) = (Vec::new(), HashMap::default());
        for (call, score) in calls {
            let Some(kind) = own_error(&call, score) else { continue };
            let (host, tool) = (call.conversation().host, call.tool_name());
            let note = self.error_note(call);
            let parameter = note.and_then(|note| note.parameter.as_deref());
            let key = (host, tool, kind, parameter, note.map(|note| note.message));
            let place = *places.entry(key).or_insert_with(|| {
                let (calls, recovery) = Default::default();
                clusters.push(Cluster { host, tool, kind, parameter, calls, recovery });
                clusters.len() - 1
            });
            clusters[place].calls.push(call);
        }
        for cluster in clusters.iter_mut().filter(|cluster| cluster.kind.is_fault()) {
            let place = |call: &LocatedCall<'_>| (call.file_index, call.id);
            let mut seen: HashSet<_> = cluster.calls.iter().map(place).collect();
            let after = cluster.calls.iter().flat_map(|&call| recovery::after(call));
            cluster.recovery = after.filter(|call| seen.insert(place(call))).collect();
        }
        clusters.sort_by_key(|cluster| Reverse(cluster.calls.len()));
        clusters
    }
}
