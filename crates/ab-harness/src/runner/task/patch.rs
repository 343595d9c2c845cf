//! Keeping a patch to a size that can be stored and read.

/// Far above any edit. What is longer is a log or a build.
const LARGEST_FILE_PART: usize = 1 << 20;
const LARGEST_PATCH: usize = 16 << 20;

/// A patch that takes lines until a file's part or the whole is full, and says where it is cut.
#[derive(Default)]
pub(super) struct Patch {
    text: String,
    /// Where the present file's part starts.
    part: usize,
    is_cut: bool,
}

impl Patch {
    pub(super) fn push(&mut self, line: &str) {
        if line.starts_with("diff --git ") && !self.is_full() {
            (self.part, self.is_cut) = (self.text.len(), false);
        }
        if self.is_cut {
            return;
        }
        self.is_cut = self.text.len() - self.part + line.len() > LARGEST_FILE_PART;
        let note = "\\ The rest of this file's changes are too long to keep.";
        self.text.extend([if self.is_cut { note } else { line }, "\n"]);
        if self.is_full() {
            self.is_cut = true;
            self.text.push_str("\\ The rest of the patch is too long to keep.\n");
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.text.len() > LARGEST_PATCH
    }

    pub(super) fn into_text(self) -> String {
        self.text
    }
}
