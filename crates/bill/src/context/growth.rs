//! Dividing the growth from one request to the next among what came between.
//!
//! The earlier answer's share is its count of output. The rest goes to results, prompts and the
//! host's additions by their estimates, so a lone result gets its exact size.

use super::{ByClass, Class, Contexts, Segment};
use crate::Part;
use crate::fold::Changes;

/// Growth past this many times its estimate, and this many tokens, is not put down to it.
const PLAUSIBLE_TIMES: f64 = 3.0;
const PLAUSIBLE_TOKENS: f64 = 300.0;

/// Mid-turn, thinking counts as dropped only if it would leave less than this of the estimate.
const LEAST_SHARE: f64 = 0.5;

/// How many requests with no usage may lie between two that have it.
const LONGEST_GAP: usize = 64;

/// What has come between a request and its parent.
#[derive(Default)]
pub(super) struct Growth {
    /// Pieces that the provider counted, and pieces whose size is a guess.
    pub(super) counted: Vec<Segment>,
    pub(super) guessed: Vec<Segment>,
    pub(super) changes: Changes,
    pub(super) has_media: bool,
    pub(super) follows_compaction: bool,
}

pub(super) fn sum(pieces: &[Segment]) -> f64 {
    pieces.iter().map(|piece| piece.tokens).sum()
}

/// Makes `pieces` sum to `total`, unless there are none.
pub(super) fn scale_to(pieces: &mut [Segment], total: f64) {
    let now = sum(pieces);
    pieces.iter_mut().filter(|_| now > 0.0).for_each(|piece| piece.tokens *= total / now);
}

impl Contexts<'_> {
    /// Works out the segments of an answer's request, once those before it are known.
    pub(super) fn settle(&mut self, place: usize, forked_at: Option<u32>) {
        let node = &self.nodes[place];
        if node.counted_output().is_none() && node.context > 0.0 {
            let estimate = self.answer(node, None).map(|piece| piece.tokens).sum::<f64>();
            self.nodes[place].output = node.output.max(estimate);
        }
        if self.nodes[place].context == 0.0 {
            return;
        }
        let is_subagent = self.nodes[place].request.conversation().subagent.is_some();
        let mut growth = std::mem::take(&mut self.growth);
        let parent = self.gather(place, forked_at.filter(|_| !is_subagent), &mut growth);

        let mut retained = match parent {
            None => self.begin(place, forked_at, &mut growth),
            Some(parent) if growth.follows_compaction => self.compact(place, parent, &mut growth),
            Some(parent) if self.nodes[parent].request.usage == self.nodes[place].request.usage => {
                self.give_up(place, &mut growth)
            }
            Some(parent) => self.grow(place, parent, &mut growth),
        };
        if let Some(parent) = parent.filter(|&parent| self.has_own_prefix(place, parent, &growth)) {
            let share = std::mem::take(&mut retained[Class::Prefix as usize]);
            growth.guessed.push(Segment::new(Part::Prefix, self.nodes[parent].prefix() * share));
        }
        self.record(place, parent, retained, &growth);
        self.growth = growth;
    }

    /// Whether another model answers under a system prompt of its own, which no request has held.
    fn has_own_prefix(&self, place: usize, parent: usize, growth: &Growth) -> bool {
        growth.changes.has(Changes::SYSTEM)
            && self.nodes[place].request.model() != self.nodes[parent].request.model()
    }

    /// Collects what came since the last request whose context is known, and returns that one.
    fn gather(&self, place: usize, forked_at: Option<u32>, growth: &mut Growth) -> Option<usize> {
        growth.counted.clear();
        growth.guessed.clear();
        (growth.changes, growth.has_media, growth.follows_compaction) = Default::default();
        let (mut node, density) = (&self.nodes[place], self.nodes[place].density);
        for _ in 0..LONGEST_GAP {
            let added = node.sizes.added;
            let pieces = [
                Segment::new(Part::Prompts, density.prose(added.prompt, added.media)),
                Segment::new(Part::Injected, density.prose(added.injected, 0)),
                Segment::new(Part::Summaries, density.prose(added.summary, 0)),
            ];
            growth.guessed.extend(pieces.into_iter().filter(|piece| piece.tokens > 0.0));
            growth.changes.add(added.changes);
            growth.has_media |= added.media > 0;
            growth.follows_compaction |= node.request.follows_compaction;

            let before = node.before.or(forked_at)? as usize;
            node = &self.nodes[before];
            let output = node.counted_output().filter(|_| node.context > 0.0);
            let pieces = if output.is_some() { &mut growth.counted } else { &mut growth.guessed };
            pieces.extend(self.answer(node, output));
            for &call in self.calls_of(node) {
                let row = self.calls[call as usize].call;
                let Some((size, result)) = row.size().zip(row.result) else { continue };
                let tokens = density.result(size.0, result.media);
                growth.guessed.push(Segment { call, ..Segment::new(Part::Results, tokens) });
                growth.has_media |= result.media > 0;
            }
            if node.context > 0.0 {
                return Some(before);
            }
        }
        None
    }

    /// Sizes the pieces of an ordinary step, and returns the share of each class that it retains.
    fn grow(&self, place: usize, parent: usize, growth: &mut Growth) -> ByClass<f64> {
        let (node, parent) = (&self.nodes[place], &self.nodes[parent]);
        let mut retained = [1.0; 4];
        if node.density != parent.density {
            // Another tokenizer counts the same history anew.
            let new = sum(&growth.counted) + sum(&growth.guessed);
            retained = [((node.context - new) / parent.context).clamp(0.5, 2.0); 4];
        }
        let kept = |retained: &ByClass<f64>| {
            std::array::from_fn::<_, 4, _>(|class| retained[class] * parent.held[class])
        };
        let room = node.context - kept(&retained).iter().sum::<f64>();
        if growth.drop_thinking(room, kept(&retained)[Class::Thinking as usize]) {
            retained[Class::Thinking as usize] = 0.0;
        }

        let room = node.context - kept(&retained).iter().sum::<f64>();
        let (counted, guessed) = (sum(&growth.counted), sum(&growth.guessed));
        let prefix_changed =
            growth.changes.has(Changes::TOOLS) || growth.changes.has(Changes::SYSTEM);
        let rest = room - counted;
        if rest >= 0.0 {
            let most = match (growth.has_media, prefix_changed) {
                (true, _) => f64::INFINITY,
                (_, true) => guessed,
                _ if guessed == 0.0 => 0.0,
                _ => PLAUSIBLE_TIMES * guessed + PLAUSIBLE_TOKENS,
            };
            if rest <= most {
                scale_to(&mut growth.guessed, rest);
            } else {
                let part = if prefix_changed { Part::Prefix } else { Part::Unexplained };
                growth.guessed.push(Segment::new(part, rest - guessed));
            }
            return retained;
        }

        // Part of the answer was left out, or the context shrank with no entry for it.
        let new = if room >= 0.0 { room } else { (counted + guessed).min(node.context / 2.0) };
        growth.counted.append(&mut growth.guessed);
        scale_to(&mut growth.counted, new);
        let mut lost = sum(&growth.counted) - room;
        let first = if prefix_changed { Class::Prefix } else { Class::Results };
        let most = if prefix_changed { 0.5 } else { 1.0 };
        let in_turn = [Class::Results, Class::Thinking, Class::Other, Class::Prefix]
            .map(|class| (class, 1.0));
        for (class, most) in [(first, most)].into_iter().chain(in_turn).filter(|_| room < 0.0) {
            let held = kept(&retained)[class as usize];
            let taken = lost.min(held * most);
            if taken > 0.0 {
                retained[class as usize] *= 1.0 - taken / held;
                lost -= taken;
            }
        }
        if room < 0.0 {
            growth.changes.add(Changes::HISTORY);
        }
        retained
    }

    fn record(
        &mut self,
        place: usize,
        parent: Option<usize>,
        retained: ByClass<f64>,
        growth: &Growth,
    ) {
        let before = parent.map_or([0.0; 4], |parent| self.nodes[parent].held);
        let mut held: ByClass<f64> = std::array::from_fn(|class| before[class] * retained[class]);
        let mut carried: f64 = held.iter().sum();
        let start = self.segments.len() as u32;
        let (mut answer, mut asked) = (0.0, 0.0);
        for &piece in
            growth.counted.iter().chain(&growth.guessed).filter(|piece| piece.tokens > 0.0)
        {
            held[piece.part.class() as usize] += piece.tokens;
            match piece.part {
                _ if piece.is_carried => carried += piece.tokens,
                Part::Results => self.calls[piece.call as usize].result_tokens = piece.tokens,
                Part::Thinking | Part::Text | Part::Arguments => answer += piece.tokens,
                Part::Prompts => asked += piece.tokens,
                _ => {}
            }
            self.segments.push(piece);
        }
        let (cache, miss_cause) = self.judge_cache(place, parent, growth);

        // The growth tells the size of an answer better than its bytes do.
        let follows_at_once = |&parent: &usize| self.nodes[place].before == Some(parent as u32);
        if let Some(parent) =
            parent.filter(follows_at_once).filter(|_| answer > 0.0 && !growth.has_lost_any())
        {
            let parent = &mut self.nodes[parent];
            if parent.counted_output().is_none() {
                parent.output = answer.max(parent.request.usage.at_least().output.0 as f64);
            }
        }
        let history = |held: ByClass<f64>| held.iter().sum::<f64>() - held[Class::Prefix as usize];
        let earlier_history = match parent.filter(|_| asked == 0.0) {
            None => history(held) - asked,
            // It shrinks as the rest of the history does.
            Some(parent) => {
                let kept = std::array::from_fn(|class| before[class] * retained[class]);
                self.nodes[parent].earlier_history * history(kept) / history(before).max(1.0)
            }
        };
        let node = &mut self.nodes[place];
        node.earlier_history = earlier_history;
        (node.parent, node.segments) =
            (parent.map(|parent| parent as u32), start..self.segments.len() as u32);
        (node.held, node.retained, node.carried) = (held, retained, carried);
        (node.cache, node.miss_cause) = (cache, miss_cause);
    }
}

impl Growth {
    fn has_lost_any(&self) -> bool {
        self.follows_compaction || self.changes.has(Changes::HISTORY)
    }

    /// Drops the last answer's thinking if that fits `room` better, and returns whether the
    /// `earlier` thinking goes too. Many providers drop all of it at a new turn, and some never
    /// take any back.
    fn drop_thinking(&mut self, room: f64, earlier: f64) -> bool {
        let is_thinking = |piece: &Segment| piece.part == Part::Thinking;
        let pieces = || self.counted.iter().chain(&self.guessed);
        let latest: f64 =
            pieces().filter(|piece| is_thinking(piece)).map(|piece| piece.tokens).sum();
        let (guessed, error) = (sum(&self.guessed), room - sum(&self.counted) - sum(&self.guessed));
        let drops_all =
            self.changes.has(Changes::TURN) && (error + latest + earlier).abs() < error.abs();
        let is_too_large = -error > guessed * LEAST_SHARE && (error + latest).abs() < error.abs();
        if drops_all || is_too_large {
            self.counted.retain(|piece| !is_thinking(piece));
            self.guessed.retain(|piece| !is_thinking(piece));
        }
        if drops_all && earlier > 0.0 {
            self.changes.add(Changes::HISTORY);
        }
        drops_all
    }
}
