//! Choosing the reply to each request.

use std::fmt;

use crate::{Reply, Request};

/// Chooses the [`Reply`] to each [`Request`].
pub struct Script(Box<dyn Fn(&Request) -> Reply + Send + Sync>);

impl Script {
    /// Asks `choose` each time.
    pub fn from_fn(choose: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self(Box::new(choose))
    }

    /// Gives every request the same reply.
    pub fn always(reply: Reply) -> Self {
        Self::from_fn(move |_| reply.clone())
    }

    /// Gives the replies in order of arrival, so a retry gets the next one. The last repeats.
    pub fn in_order(replies: impl IntoIterator<Item = Reply>) -> Self {
        Self::indexed(replies, |request| request.index)
    }

    /// Gives each conversation the replies in order, by [`Request::turn`], however many
    /// conversations share the provider. The last repeats.
    pub fn by_turn(replies: impl IntoIterator<Item = Reply>) -> Self {
        Self::indexed(replies, Request::turn)
    }

    fn indexed(replies: impl IntoIterator<Item = Reply>, place: fn(&Request) -> usize) -> Self {
        let replies: Vec<_> = replies.into_iter().collect();
        Self::from_fn(move |request| {
            replies.get(place(request)).or(replies.last()).cloned().unwrap_or_default()
        })
    }

    pub(crate) fn reply_to(&self, request: &Request) -> Reply {
        self.0(request)
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Script").finish_non_exhaustive()
    }
}
