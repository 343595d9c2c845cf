//! Places in a log's lists. Each is valid only in the [`LogFile`](crate::LogFile) that it is from.

use std::num::NonZeroU32;

use bitcode::{Decode, Encode};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
        pub struct $name(
            /// One more than the place, so that an optional id takes no more room.
            NonZeroU32,
        );

        impl $name {
            #[inline]
            pub(crate) fn at(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            /// The place, from 0.
            #[inline]
            pub fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    };
}

id! {
    /// A conversation's place in [`LogFile::conversations`](crate::LogFile::conversations).
    ConversationId
}
id! {
    /// A request's place in [`LogFile::requests`](crate::LogFile::requests).
    RequestId
}
id! {
    /// A call's place in [`LogFile::calls`](crate::LogFile::calls).
    CallId
}
id! {
    /// A tool's place in [`LogFile::tools`](crate::LogFile::tools).
    ToolId
}
id! {
    /// A model's place in [`LogFile::models`](crate::LogFile::models).
    ModelId
}
id! {
    /// A shell command's place in [`LogFile::commands`](crate::LogFile::commands).
    CommandId
}
id! {
    /// A file's place in [`LogFile::paths`](crate::LogFile::paths).
    PathId
}

impl Default for ConversationId {
    fn default() -> Self {
        Self::at(0)
    }
}
