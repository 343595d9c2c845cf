//! What a dollar can be charged to.

use serde::{Serialize, Serializer};

/// Defines an enum that lists and names its variants.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $id:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// All of them, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name used in JSON.
            pub fn id(self) -> &'static str {
                match self {
                    $(Self::$variant => $id,)*
                }
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.id())
            }
        }
    };
}

named! {
    /// A part of the bill. The parts add up to the whole.
    Part {
        /// The system prompt and the tools' declarations.
        Prefix = "prefix",
        /// What people wrote, and what parents told their subagents.
        Prompts = "prompts",
        /// What the host added: reminders, attachments, notices.
        Injected = "injected",
        /// The model's reasoning.
        Thinking = "thinking",
        /// What the model wrote for the user.
        Text = "text",
        /// The arguments of its calls.
        Arguments = "arguments",
        /// Their results.
        Results = "results",
        /// What compactions left in place of history.
        Summaries = "summaries",
        /// History that a log begins with, whose own log is not at hand.
        Inherited = "inherited",
        /// Input that nothing in the log accounts for.
        Unexplained = "unexplained",
        /// What carried tokens cost beyond the price of a cache read.
        CacheMisses = "cache_misses",
        /// Requests beside the conversation: compactions, advisors, titles.
        Side = "side",
        /// The provider's fees for searches.
        Fees = "fees",
    }
}

named! {
    /// Why tokens that the request before had held were not read from the cache. The first that
    /// fits is the cause.
    MissCause {
        /// A compaction rewrote the history.
        Compaction = "compaction",
        /// Another model answered, and has a cache of its own.
        ModelSwitch = "model_switch",
        /// More time passed than the cache lasts.
        Pause = "pause",
        /// The declared tools changed.
        ToolsChanged = "tools_changed",
        /// The system prompt changed.
        SystemChanged = "system_changed",
        /// Earlier thinking was dropped, or the context shrank.
        HistoryChanged = "history_changed",
        /// A setting changed, such as the level of thinking.
        SettingsChanged = "settings_changed",
        /// Nothing in the conversation has been cached.
        NeverCached = "never_cached",
        /// The log shows no reason.
        Unknown = "unknown",
        /// The shortfall is too small to ask why: providers cache in blocks.
        Small = "small",
    }
}

/// One `T` for each [`Part`].
pub(crate) type ByPart<T> = [T; Part::ALL.len()];
