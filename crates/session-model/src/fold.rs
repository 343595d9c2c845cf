use crate::Event;

/// A measurement of one file at a time.
///
/// Each thread makes one fold and reuses it from file to file, so it may keep its buffers.
/// A pair of folds is a fold, and so is an optional one. `()` keeps nothing, for when the
/// [`History`](crate::History) is enough.
pub trait Fold {
    /// What is kept of a file. Keep it small: every file's is held until the end.
    type Records: Send;

    /// Whether it needs what calls run, name and return. If no fold of a parse does, that is quicker:
    /// a long result has only its start, an edit may lack its text, and no call has a size, a command
    /// or a file.
    const NEEDS_CONTENT: bool = true;

    /// Takes in the file's next event.
    fn observe(&mut self, event: &Event<'_>);

    /// Ends the file, and forgets it: what the next one yields must not depend on this one.
    fn finish(&mut self) -> Self::Records;
}

impl Fold for () {
    type Records = ();

    fn observe(&mut self, _: &Event<'_>) {}

    fn finish(&mut self) {}
}

impl<A: Fold, B: Fold> Fold for (A, B) {
    type Records = (A::Records, B::Records);
    const NEEDS_CONTENT: bool = A::NEEDS_CONTENT || B::NEEDS_CONTENT;

    fn observe(&mut self, event: &Event<'_>) {
        self.0.observe(event);
        self.1.observe(event);
    }

    fn finish(&mut self) -> Self::Records {
        (self.0.finish(), self.1.finish())
    }
}

impl<F: Fold> Fold for Option<F> {
    type Records = Option<F::Records>;
    const NEEDS_CONTENT: bool = F::NEEDS_CONTENT;

    fn observe(&mut self, event: &Event<'_>) {
        if let Some(fold) = self {
            fold.observe(event);
        }
    }

    fn finish(&mut self) -> Self::Records {
        self.as_mut().map(Fold::finish)
    }
}
