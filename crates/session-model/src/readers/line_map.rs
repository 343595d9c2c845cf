use crate::Json;

/// Finds the line on which a value of a pretty-printed document starts.
///
/// Parsed strings stay where they stood in the text, so a key's address gives its offset.
#[derive(Default)]
pub(super) struct LineMap {
    first_line: u32,
    /// Line feeds, by their distance from the document's first key.
    breaks: Vec<usize>,
    first_key: usize,
}

impl LineMap {
    pub(super) fn new(document: &[u8], first_line: u32) -> Self {
        let key = memchr::memchr(b'"', document).unwrap_or(0);
        let breaks =
            memchr::memchr_iter(b'\n', document).map(|at| at.saturating_sub(key)).collect();
        Self { first_line, breaks, first_key: 0 }
    }

    #[inline]
    pub(super) fn anchor(&mut self, document: Json<'_>) {
        if !self.breaks.is_empty() {
            self.first_key = address(document).unwrap_or(0);
        }
    }

    /// The line of an object's first key, if this is such a document.
    pub(super) fn line_of(&self, object: Json<'_>) -> Option<u32> {
        self.breaks.first()?;
        let offset = address(object)?.checked_sub(self.first_key)?;
        let before = self.breaks.partition_point(|&at| at <= offset);
        Some(self.first_line.saturating_add(before as u32))
    }
}

fn address(object: Json<'_>) -> Option<usize> {
    object.members().next().map(|(key, _)| key.as_ptr().addr())
}
