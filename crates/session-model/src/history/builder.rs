//! Turning one log's events into its rows.

use super::totals::TotalRow;
use super::{CallRow, Counted, OutputCount, RequestKind, RequestRow, ResultRow, Unmerged};
use crate::{
    Call, EventKind, Identity, LogFile, Origin, RequestId, Response, Tokens, Total, Trail,
};

/// No answer has this many bytes to a token. One that seems to has a placeholder for its count.
const MAX_BYTES_PER_TOKEN: u64 = 8;

/// Adds each event to the rows of its log.
#[derive(Default)]
pub(crate) struct RowBuilder {
    /// By conversation.
    branches: Vec<Branch>,
}

/// Where a conversation stands.
#[derive(Default)]
struct Branch {
    tip: Trail<Tip>,
    tools_recorded: bool,
}

#[derive(Clone, Copy, Default)]
struct Tip {
    answer: Option<RequestId>,
    compacted: bool,
}

impl RowBuilder {
    /// Takes in an event, and returns its [request](crate::Event::request).
    #[inline]
    pub(crate) fn observe(
        &mut self,
        origin: Origin,
        event: &EventKind<'_>,
        log: &mut LogFile,
    ) -> Option<RequestId> {
        let index = origin.conversation.index();
        if self.branches.len() <= index {
            self.branches.resize_with(index + 1, Branch::default);
        }
        let branch = &mut self.branches[index];
        let answer = branch.tip.get().answer;
        match event {
            EventKind::Request { .. } => {
                let id = log.add_request(RequestRow {
                    // Until its response comes, it is like no other.
                    identity: Identity::of(&log.conversation(&origin).session)
                        .and_number(origin.line.into())
                        .and_time(origin.at),
                    previous: answer,
                    follows_compaction: branch.tip.get().compacted,
                    ..RequestRow::new(RequestKind::Answer, origin)
                });
                branch.tip.set(origin.line, Tip { answer: Some(id), compacted: false });
            }
            EventKind::Output(output) => log.note_written(answer, output.text.len()),
            EventKind::Call(call) => log.add_call(call, origin, branch),
            EventKind::Result(result) => {
                if let Some(call) = log.calls.get_mut(result.call.index()) {
                    call.result = Some(ResultRow {
                        outcome: result.outcome,
                        hides_calls: result.hides_calls,
                        media: result.media,
                        size: result
                            .size
                            .and_then(|size| size.0.try_into().ok())
                            .unwrap_or(u32::MAX),
                        duration: ResultRow::duration_of(
                            result.duration,
                            call.origin.at,
                            origin.at,
                        ),
                    });
                }
            }
            EventKind::LateEnd { call, outcome } => {
                let call = log.calls.get_mut(call.index());
                if let Some(result) = call.and_then(|call| call.result.as_mut()) {
                    result.outcome = *outcome;
                }
            }
            EventKind::Response(response) => {
                let id = answer.filter(|_| !response.aside).unwrap_or_else(|| {
                    let side = RequestRow::new(RequestKind::Side, origin);
                    log.add_request(RequestRow { previous: answer, ..side })
                });
                log.complete(id, response, origin);
                // Some logs give a request's tools only with its answer.
                log.requests[id.index()].tools_recorded = branch.tools_recorded;
                return Some(id);
            }
            EventKind::Total(total) => log.add_total(total, origin, answer),
            EventKind::Compaction => branch.tip.set(origin.line, Tip { answer, compacted: true }),
            EventKind::Branch { from_line } => branch.tip.rewind(origin.line, *from_line),
            EventKind::Toolset(toolset) => branch.tools_recorded = toolset.is_some(),
            _ => {}
        }
        branch.tip.get().answer
    }
}

impl LogFile {
    pub(super) fn add_request(&mut self, row: RequestRow) -> RequestId {
        self.requests.push(row);
        RequestId::at(self.requests.len() - 1)
    }

    #[inline]
    fn note_written(&mut self, answer: Option<RequestId>, bytes: usize) {
        if let Some(answer) = answer {
            let written = &mut self.requests[answer.index()].written;
            *written = written.saturating_add(bytes.try_into().unwrap_or(u32::MAX));
        }
    }

    fn unmerged(&mut self) -> &mut Unmerged {
        self.unmerged.get_or_insert_default()
    }

    fn complete(&mut self, id: RequestId, response: &Response, origin: Origin) {
        let row = &mut self.requests[id.index()];
        (row.identity, row.origin, row.usage) = (response.identity, origin, response.usage);
        (row.terms, row.cost_usd) = (response.terms, response.cost_usd.unwrap_or(0.0));
        let least = Tokens(u64::from(row.written).div_ceil(MAX_BYTES_PER_TOKEN));
        if response.may_be_opening_count && row.usage.output().is_some_and(|count| count < least) {
            row.output_count = OutputCount::Placeholder;
        }
        for alias in response.aliases.iter() {
            self.unmerged().request_aliases.push((alias, id.index() as u32));
        }
    }

    fn add_call(&mut self, call: &Call<'_>, origin: Origin, branch: &Branch) {
        let request = match call.parent {
            Some(script) => self.calls.get(script.index()).and_then(|script| script.request),
            None => {
                self.note_written(branch.tip.get().answer, call.argument_size.0 as usize);
                branch.tip.get().answer
            }
        };
        let polled = call.continues.and_then(|call| self.calls.get(call.index()));
        let (command, is_compound) = match (call.label, polled) {
            (None, Some(polled)) => (polled.command, polled.is_compound),
            (label, _) => {
                (label.map(|label| label.id), label.is_some_and(|label| label.is_compound))
            }
        };
        self.calls.push(CallRow {
            command,
            is_compound,
            identity: call.identity,
            origin,
            counted: Counted::Here,
            request,
            parent: call.parent,
            continues: call.continues,
            is_poll: call.is_poll,
            tool: call.tool,
            role: call.role,
            tools_recorded: branch.tools_recorded,
            result: None,
            first_path: self.call_paths.len() as u32,
        });
        self.call_paths.extend_from_slice(call.paths);
        for alias in call.aliases.iter() {
            self.unmerged().call_aliases.push((alias, call.id.index() as u32));
        }
    }

    fn add_total(&mut self, total: &Total<'_>, origin: Origin, after: Option<RequestId>) {
        let by_model = total.by_model.iter().map(|&(model, usage)| (model.into(), usage)).collect();
        let (usage, covers, rows_before) = (total.usage, total.covers, self.requests.len());
        self.unmerged().totals.push(TotalRow {
            origin,
            after,
            rows_before,
            usage,
            by_model,
            searches: total.searches,
            covers,
        });
    }
}
