//! Subagents that keep no session file. The `subagent` extension that comes with Pi, and those made
//! after it, put each run's messages and usage in the result's `details`.

use super::{Pi, stream, usage};
use crate::input::Body;
use crate::readers::{Reader, Sink};
use crate::{Aliases, Identity, Json, Provenance};

/// Reads the runs in a result of that tool, and returns whether it has any.
pub(super) fn read(result: Json<'_>, sink: &mut Sink<'_>) -> bool {
    let [call, details, stamp] = result.pick(["toolCallId", "details", "timestamp"]);
    let runs = details
        .get("results")
        .items()
        .filter(|run| run.get("messages").or(run.get("usage")).exists());
    for (position, run) in (0..).zip(runs.clone()) {
        let name = format!("{}/{position}", call.text());
        let [messages, file] = run.pick(["messages", "sessionFile"]);
        match messages.items().next() {
            _ if file.exists() => {}
            Some(_) => read_messages(&name, messages, sink),
            None => usage::aside(
                run,
                Identity::of(&name).and_time(stamp.timestamp()),
                Aliases::default(),
                sink,
            ),
        }
    }
    runs.count() > 0
}

fn read_messages(name: &str, messages: Json<'_>, sink: &mut Sink<'_>) {
    let (origin, parent) = (sink.origin, sink.conversation().clone());
    sink.open(&parent.session, Some(name));
    sink.set_cwd(parent.cwd.as_deref());
    sink.conversation().attended = false;
    sink.origin.provenance = Provenance::Echo;
    let mut reader = Pi::default();
    for message in messages.items() {
        sink.set_time(stream::end_of(message));
        reader.message(message, Body::default(), "", sink);
    }
    reader.finish(sink);
    sink.origin = origin;
}
