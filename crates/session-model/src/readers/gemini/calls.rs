//! Calls and their results, each emitted once however often its message is written.

use foldhash::{HashMap, HashSet};

use super::tools;
use crate::readers::Sink;
use crate::readers::content::join;
use crate::readers::pairing::OpenCall;
use crate::readers::sink::NewCall;
use crate::{CallId, Identity, Json};

#[derive(Default)]
pub(super) struct Calls {
    seen: HashSet<Identity>,
    /// The calls that left a command running, by its process id.
    background: HashMap<u64, CallId>,
}

impl Calls {
    pub(super) fn read(&mut self, calls: Json<'_>, answer: Identity, sink: &mut Sink<'_>) {
        for (position, call) in (0..).zip(calls.items()) {
            let [id, name, arguments] = call.pick(["id", "name", "args"]);
            let (id, name, identity) = (id.text(), name.text(), answer.and_number(position));
            if self.seen.insert(identity) {
                let polled =
                    arguments.get("pid").u64().filter(|_| name == "read_background_output");
                let continues = polled.and_then(|pid| self.background.get(&pid).copied());
                sink.locate(call);
                sink.call(&NewCall {
                    id,
                    identity,
                    continues,
                    name,
                    arguments,
                    ..NewCall::default()
                });
            }
        }
        for call in calls.items() {
            let [id, status, stamp, parts] = call.pick(["id", "status", "timestamp", "result"]);
            if matches!(status.text(), "success" | "error" | "cancelled")
                && let Some(open) = sink.close_call(id.text())
            {
                let text = join(parts.items().filter_map(|part| {
                    let response = part.get("functionResponse").get("response");
                    response.get("output").or(response.get("error")).or(part.get("text")).str()
                }));
                sink.set_time(stamp.timestamp());
                self.end(&open, status.text(), &text, sink);
            }
        }
    }

    /// Returns whether a user message's `parts` are results. They end any call whose own record
    /// was never brought up to date, as that of a tool which a subagent may not use.
    pub(super) fn read_results(&mut self, parts: Json<'_>, sink: &mut Sink<'_>) -> bool {
        let results =
            parts.items().map(|part| part.get("functionResponse")).filter(|result| result.exists());
        for result in results.clone() {
            if let Some(open) = sink.close_call(result.get("id").text()) {
                let [output, error] = result.get("response").pick(["output", "error"]);
                let status = if error.exists() { "error" } else { "success" };
                self.end(&open, status, error.or(output).text(), sink);
            }
        }
        results.count() > 0
    }

    fn end(&mut self, call: &OpenCall, status: &str, text: &str, sink: &mut Sink<'_>) {
        self.background.extend(tools::background_process(text).map(|pid| (pid, call.id)));
        sink.result(call, tools::end(call.role, status, text), text);
    }
}
