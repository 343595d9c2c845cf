/// A state that can be taken back to how it stood after an earlier line, for a fold that follows
/// [branches](crate::EventKind::Branch).
#[derive(Clone, Debug, Default)]
pub struct Trail<T>(Vec<(u32, T)>);

impl<T: Copy + Default> Trail<T> {
    /// The state now.
    #[inline]
    pub fn get(&self) -> T {
        self.0.last().map_or_else(T::default, |&(_, state)| state)
    }

    /// Changes the state, on `line`.
    #[inline]
    pub fn set(&mut self, line: u32, state: T) {
        self.0.push((line, state));
    }

    /// On `line`, goes back to the state after `from_line`.
    pub fn rewind(&mut self, line: u32, from_line: u32) {
        let earlier = &self.0[..self.0.partition_point(|&(changed, _)| changed <= from_line)];
        self.set(line, earlier.last().map_or_else(T::default, |&(_, state)| state));
    }
}
