//! The fold that turns events into claims on time.
//!
//! Hosts stamp an entry when its block or message ends, so the stretch before an answer's first
//! stamp is part wait and part output unless a duration says where the block began:
//!
//! ```text
//! result            first token     block ends   block ends        result
//!   │───── idle ────────│── generation ──│────────────│──── tool ────│
//!   │──────────── unsplit ───────────────│   with no recorded start
//! ```

mod answer;
mod calls;
mod commands;
mod conversation;

mod evidence;
mod steps;
mod turns;
mod waits;
mod watch;

use session_model::{Cacheable, Event, EventKind, Fold, Identity};

use self::commands::Labeller;
use self::conversation::ConversationClock;
pub(crate) use self::evidence::OVERHEAD;
use crate::{FileTimes, Settings};

/// Splits the time of each conversation of a file. An [`Analysis`](crate::Analysis) merges the
/// files' records.
#[derive(Debug)]
pub struct Clock<'s> {
    settings: &'s Settings,
    conversations: Vec<ConversationClock<'s>>,
    labeller: Labeller<'s>,
}

impl<'s> Clock<'s> {
    /// A fold that splits time as `settings` say.
    pub fn new(settings: &'s Settings) -> Self {
        Self { settings, conversations: Vec::new(), labeller: Labeller::new(&settings.programs) }
    }
}

impl Fold for Clock<'_> {
    type Records = FileTimes;
    const NEEDS_CONTENT: bool = false;

    fn observe(&mut self, event: &Event<'_>) {
        let index = event.origin.conversation.index();
        if self.conversations.len() <= index {
            self.conversations.resize_with(index + 1, || ConversationClock::new(self.settings));
        }
        self.conversations[index].observe(event);
        match &event.kind {
            EventKind::Call(call) => self.labeller.call(call),
            EventKind::Result(result) if result.duration.is_some() => {
                self.labeller.timed(result.call)
            }
            _ => {}
        }
    }

    fn finish(&mut self) -> FileTimes {
        let tracks = self.conversations.drain(..).map(ConversationClock::finish).collect();
        FileTimes { tracks, commands: self.labeller.finish() }
    }
}

/// A phase is known by its pattern, so write any flags there, as in `(?i)`.
impl Cacheable for Clock<'_> {
    fn settings(&self) -> Option<Identity> {
        let Settings { away_after, phases, quote_prompts, programs } = self.settings;
        let patterns = Vec::from_iter(phases.iter().map(|phase| phase.opener.as_str()));
        (!quote_prompts).then(|| Identity::of(&format!("{:?}", (away_after, patterns, programs))))
    }
}
