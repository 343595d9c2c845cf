//! Laying a lineage's rows out as one tree.

use foldhash::HashMap;
use session_model::{Corpus, Counted, Host, LocatedRequest, RequestKind};

use super::{CallNode, Contexts, Node};
use crate::density::Density;
use crate::fold::{BillRecords, Note, grow};
use crate::lineage::{name_of, parent_of};
use crate::{Family, MissCause, Prices};

/// How many requests back a fork may have been made from the last before it began.
const FORK_SEARCH: usize = 1000;

impl<'a> Contexts<'a> {
    /// Makes these the contexts of the logs in `lineage`, and keeps the buffers.
    pub(crate) fn build(
        &mut self,
        lineage: &[usize],
        corpus: &'a Corpus,
        records: &'a [BillRecords],
        prices: &Prices,
    ) {
        self.nodes.clear();
        self.calls.clear();
        self.segments.clear();
        self.issued.clear();
        let mut answers = HashMap::default();
        for &index in lineage {
            let Some(records) = records.get(index) else { continue };
            let first = self.nodes.len();
            self.add_log(index, corpus, records, prices);
            for place in first..self.nodes.len() {
                if !self.nodes[place].is_answer() {
                    continue;
                }
                let forked_at =
                    (lineage.len() > 1).then(|| self.forked_at(place, &mut answers)).flatten();
                self.settle(place, forked_at);
            }
        }
    }

    fn add_log(
        &mut self,
        index: usize,
        corpus: &'a Corpus,
        records: &'a BillRecords,
        prices: &Prices,
    ) {
        let file = &corpus.files[index];
        let of_model = |name: Option<&str>| {
            (prices.of(name), Density::of(name.map(Family::of).unwrap_or_default()))
        };
        let models: Vec<_> = file.models.iter().map(|name| of_model(Some(name))).collect();
        let unnamed = of_model(None);

        let mut node_of: Vec<u32> = Vec::with_capacity(file.requests.len());
        for request in corpus.requests_in(index) {
            let (prices, density) =
                request.origin.model.map_or(&unnamed, |model| &models[model.index()]);
            let before = request.previous.map(|previous| node_of[previous.index()]);
            let node = Node::new(request, records, density, prices.rates(&request), before);
            match before
                .filter(|&before| self.nodes[before as usize].request.identity == request.identity)
            {
                Some(first_part) => {
                    self.nodes[first_part as usize].join(node);
                    node_of.push(first_part);
                }
                None => {
                    node_of.push(self.nodes.len() as u32);
                    self.nodes.push(node);
                }
            }
        }

        let first_issued = self.issued.len();
        for (call, &argument_bytes) in corpus.calls_in(index).zip(&records.arguments) {
            let node = call.request.map(|request| &self.nodes[node_of[request.index()] as usize]);
            let density = node.map_or(unnamed.1, |node| node.density);
            let result = call.size().zip(call.result);
            let result_tokens =
                result.map_or(0.0, |(size, result)| density.result(size.0, result.media));
            if node.is_some() && !call.is_nested() {
                self.issued.push(self.calls.len() as u32);
            }
            self.calls.push(CallNode { call, argument_bytes, result_tokens });
        }
        let calls = &self.calls;
        let answer_of =
            |&place: &u32| calls[place as usize].call.request.map_or(0, |id| node_of[id.index()]);
        self.issued[first_issued..].sort_by_key(answer_of);
        let mut start = first_issued as u32;
        for issued in self.issued[first_issued..].chunk_by(|a, b| answer_of(a) == answer_of(b)) {
            let end = start + issued.len() as u32;
            self.nodes[answer_of(&issued[0]) as usize].issued =
                std::mem::replace(&mut start, end)..end;
        }
    }

    /// For the first request of a fork, the request that it goes on from: the last before it that
    /// is no larger. `answers` has those of each conversation so far.
    fn forked_at(
        &self,
        place: usize,
        answers: &mut HashMap<(Host, &'a str), Vec<u32>>,
    ) -> Option<u32> {
        let node = &self.nodes[place];
        let conversation = node.request.conversation();
        answers.entry(name_of(conversation)).or_default().push(place as u32);
        let parent = parent_of(conversation)
            .filter(|&parent| node.before.is_none() && parent != name_of(conversation));
        let earlier = answers.get(&parent?)?;
        let began = earlier.partition_point(|&other| {
            self.nodes[other as usize].request.origin.at <= node.request.origin.at
        });
        let fits = |&&other: &&u32| {
            let context = self.nodes[other as usize].context;
            context > 0.0 && (context <= node.context || conversation.subagent.is_some())
        };
        earlier[..began].iter().rev().take(FORK_SEARCH).find(fits).copied()
    }
}

impl<'a> Node<'a> {
    fn new(
        request: LocatedRequest<'a>,
        records: &'a BillRecords,
        density: &'static Density,
        rates: Option<crate::Rates>,
        before: Option<u32>,
    ) -> Self {
        let (usage, is_answer) = (request.usage.at_least(), request.kind == RequestKind::Answer);
        let stated = records.notes_on(request.id).find_map(|note| match note {
            Note::Context(context) if context.0 > 0 => Some(*context),
            _ => None,
        });
        let context =
            stated.map_or(usage.total_input(), |context| context.min(usage.total_input()));
        Self {
            request,
            records,
            sizes: records.requests.get(request.id.index()).copied().unwrap_or_default(),
            density,
            rates,
            before,
            parent: None,
            issued: 0..0,
            segments: 0..0,
            context: if is_answer { context.0 as f64 } else { 0.0 },
            held: [0.0; 4],
            retained: [0.0; 4],
            carried: 0.0,
            earlier_history: 0.0,
            output: usage.output.0 as f64,
            miss_cause: MissCause::Unknown,
            cache: Default::default(),
        }
    }

    /// Takes in a later part of the same answer.
    fn join(&mut self, part: Self) {
        grow(&mut self.sizes.thinking, part.sizes.thinking);
        grow(&mut self.sizes.text, part.sizes.text);
        self.sizes.has_thinking |= part.sizes.has_thinking;
        self.sizes.thinking_tokens = self.sizes.thinking_tokens.max(part.sizes.thinking_tokens);
        if part.request.counted == Counted::Here {
            (self.request, self.rates, self.output) = (part.request, part.rates, part.output);
        }
    }
}
