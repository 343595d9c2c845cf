//! What the largest statistic would be if each task's arms were swapped at random.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Up to this many tasks, every way of swapping is tried.
const EXHAUSTIVE_TASKS: usize = 20;
/// Beyond that: the arms as they ran, and 99,999 random ways.
const SAMPLED_SWAPS: usize = 100_000;
const SEED: u64 = 0;
/// Sums of the same terms in another order differ by far less.
const TOLERANCE: f64 = 1e-9;
/// One byte of a swap covers this many tasks.
const GROUP: usize = u8::BITS as usize;

/// For each way of swapping, the largest statistic of any measure.
pub(super) struct Maxima(Vec<f64>);

impl Maxima {
    /// `measures` hold normalized gaps, one per task.
    ///
    /// A swap is one bit per task. The sums of all 256 swaps of eight tasks are tabled, so that each
    /// swap costs one look-up per eight tasks instead of eight additions.
    pub(super) fn of(measures: &[&[f64]]) -> Self {
        let tasks = measures.iter().map(|gaps| gaps.len()).max().unwrap_or(0);
        let is_exhaustive = tasks <= EXHAUSTIVE_TASKS;
        let swaps = if is_exhaustive { 1 << tasks } else { SAMPLED_SWAPS };
        let mut random = ChaCha8Rng::seed_from_u64(SEED);
        let mut bytes = vec![0_u8; swaps];
        let mut sums = vec![vec![0.0; swaps]; measures.len()];
        for first in (0..tasks).step_by(GROUP) {
            if is_exhaustive {
                bytes.iter_mut().enumerate().for_each(|(swap, byte)| *byte = (swap >> first) as u8);
            } else {
                random.fill_bytes(&mut bytes[1..]);
            }
            for (gaps, sums) in measures.iter().zip(&mut sums) {
                let table = signed_sums(gaps.get(first..).unwrap_or_default());
                sums.iter_mut()
                    .zip(&bytes)
                    .for_each(|(sum, byte)| *sum += table[usize::from(*byte)]);
            }
        }
        let largest =
            |swap: usize| sums.iter().map(|sums| f64::abs(sums[swap])).fold(0.0, f64::max);
        Self((0..swaps).map(largest).collect())
    }

    /// The share of swaps that give `statistic` or more: a p-value, already adjusted.
    pub(super) fn p(&self, statistic: f64) -> f64 {
        let reached = self.0.iter().filter(|largest| **largest >= statistic - TOLERANCE).count();
        reached as f64 / self.0.len() as f64
    }

    /// The statistic above which `p` is 5% or less.
    pub(super) fn critical(&mut self) -> f64 {
        let rank = self.0.len() / 20;
        *self.0.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1 + TOLERANCE
    }
}

/// The sum of the first eight `gaps` under each swap; a set bit flips that task's sign.
fn signed_sums(gaps: &[f64]) -> [f64; 1 << GROUP] {
    let mut table = [0.0; 1 << GROUP];
    table[0] = gaps.iter().take(GROUP).sum();
    for swap in 1..table.len() {
        let flipped = gaps.get(swap.trailing_zeros() as usize).unwrap_or(&0.0);
        table[swap] = table[swap & (swap - 1)] - 2.0 * flipped;
    }
    table
}
