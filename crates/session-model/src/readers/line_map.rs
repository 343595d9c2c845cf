use crate::Json;

/// Finds the line on which an object of a pretty-printed document starts.
///
/// Parsed strings stay where they stood in the text, so a key's address gives its offset.
#[derive(Default)]
pub(super) struct LineMap {
    first_line: u32,
    /// The offset of each line feed, and of the first quote after it.
    breaks: Vec<usize>,
    quotes: Vec<usize>,
    /// The address of the first key of the value being read, and its offset.
    anchor: (usize, usize),
}

impl LineMap {
    pub(super) fn new(document: &[u8], first_line: u32) -> Self {
        let breaks: Vec<_> = memchr::memchr_iter(b'\n', document).collect();
        let lines = document.split(|&byte| byte == b'\n').skip(1).zip(&breaks);
        let quotes = lines
            .filter_map(|(line, start)| Some(start + 1 + memchr::memchr(b'"', line)?))
            .collect();
        Self { first_line, breaks, quotes, anchor: (0, 0) }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.breaks.is_empty()
    }

    /// Notes that `record` is the first object from `offset` on.
    #[inline]
    pub(super) fn anchor(&mut self, record: Json<'_>, offset: usize) {
        if let Some(&key) = self.quotes.get(self.quotes.partition_point(|&quote| quote < offset)) {
            self.anchor = (address(record).unwrap_or(0), key);
        }
    }

    /// The line of an object's first key, if this is such a document.
    #[inline]
    pub(super) fn line_of(&self, object: Json<'_>) -> Option<u32> {
        self.breaks.first()?;
        let offset = address(object)?.checked_sub(self.anchor.0)? + self.anchor.1;
        let before = self.breaks.partition_point(|&at| at <= offset);
        Some(self.first_line.saturating_add(before as u32))
    }
}

fn address(object: Json<'_>) -> Option<usize> {
    object.members().next().map(|(key, _)| key.as_ptr().addr())
}
