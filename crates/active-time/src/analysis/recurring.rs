//! Finding many waits of one length, which is what a time-out and a retry look like.
//!
//! Ordinary waits thin out as they get longer. A time-out adds a heap just past its length:
//!
//! ```text
//!   ▇▅▃▂▂▁▁ ▁ ▁  ▁ ▆▃ ▁   ▁      waits, by length
//!          ├ below ┤├┤├ above ┤
//!                  band
//! ```

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;
use session_model::{Host, Millis};

use super::{Analysis, Gap};

const EXAMPLES: usize = 10;

/// Shorter waits are so common that they heap up by themselves.
const SHORTEST: Millis = Millis::from_secs(20);

/// A band reaches from one wait to this multiple of it, since the retry takes a while too.
const BAND: f64 = 1.1;

/// The band is held against the lengths within this factor on either side.
const SIDE: f64 = 1.5;

/// A band must be this many times as dense as each side.
const DENSITY: f64 = 3.0;

/// Evenly spread waits must fill it so well less often than this. It takes five waits at least.
const CHANCE: f64 = 1e-4;

/// Many of one host's waits for the model, all of about one length.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RecurringWait {
    /// The host.
    pub host: Host,
    /// How many waits.
    pub count: usize,
    /// The shortest of them.
    #[serde(rename = "shortest_ms")]
    pub shortest: Millis,
    /// The longest.
    #[serde(rename = "longest_ms")]
    pub longest: Millis,
    /// Their sum.
    #[serde(rename = "sum_ms")]
    pub sum: Millis,
    /// How many [gaps](Analysis::gaps) it takes to list them all.
    #[serde(skip)]
    pub gaps_as_long: usize,
    /// The first ten of them.
    pub examples: Vec<Gap>,
}

impl Analysis<'_> {
    /// For each host that has one, the length at which many of its [waits](Self::gaps) end.
    pub fn recurring_waits(&self) -> Vec<RecurringWait> {
        let files = 0..self.records.len();
        let relevant = Millis((SHORTEST.0 as f64 / SIDE) as u64);
        let lengths = files.clone().into_par_iter().flat_map_iter(|file| {
            self.waits_in(file, relevant).map(|wait| (wait.host(), wait.length()))
        });
        let mut by_host = HashMap::<_, Vec<_>>::default();
        for (host, length) in lengths.collect_vec_list().into_iter().flatten() {
            by_host.entry(host).or_default().push(length);
        }
        by_host.values_mut().for_each(|lengths| lengths.sort_unstable());

        let found = by_host.iter().filter_map(|(&host, lengths)| {
            let heap =
                heap(&lengths[..lengths.partition_point(|&it| it <= self.settings.away_after)])?;
            let (shortest, longest) = (*heap.first()?, *heap.last()?);
            let waits = files.clone().flat_map(|file| self.waits_in(file, shortest));
            let waits = waits.filter(|it| it.host() == host && it.length() <= longest);
            Some(RecurringWait {
                host,
                count: heap.len(),
                shortest,
                longest,
                sum: heap.iter().copied().sum(),
                gaps_as_long: by_host.values().flatten().filter(|&&it| it >= shortest).count(),
                examples: waits.take(EXAMPLES).map(|wait| wait.gap()).collect(),
            })
        });
        let mut found = Vec::from_iter(found);
        found.sort_by_key(|wait| (std::cmp::Reverse(wait.sum), wait.host));
        found
    }
}

/// Of the bands of `sorted` that stand out, the one that holds the most time.
fn heap(sorted: &[Millis]) -> Option<&[Millis]> {
    // The edges of the two sides and the band only ever move up.
    let mut edges = [0; 4];
    let bands = sorted.iter().filter(|&&length| length >= SHORTEST).filter_map(|length| {
        for (edge, factor) in edges.iter_mut().zip([1.0 / SIDE, 1.0, BAND, BAND * SIDE]) {
            let limit = length.0 as f64 * factor;
            *edge += sorted[*edge..].iter().take_while(|it| (it.0 as f64) < limit).count();
        }
        let [below, inside, above] = [0, 1, 2].map(|part| edges[part + 1] - edges[part]);
        stands_out(inside, below, above).then(|| &sorted[edges[1]..edges[2]])
    });
    bands.max_by_key(|band| band[0].0.saturating_mul(band.len() as u64))
}

fn stands_out(inside: usize, below: usize, above: usize) -> bool {
    let (band, side) = (BAND.ln(), SIDE.ln());
    if (inside as f64 / band) < DENSITY * below.max(above) as f64 / side {
        return false;
    }
    // Chernoff's bound on the binomial tail.
    let (count, even) = ((inside + below + above) as f64, band / (band + 2.0 * side));
    let term =
        |part: f64, even: f64| if part > 0.0 { part * (part / count / even).ln() } else { 0.0 };
    term(inside as f64, even) + term((below + above) as f64, 1.0 - even) > -CHANCE.ln()
}

#[cfg(test)]
mod tests {
    use rand::{Rng, RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Log-logistic waits about a median, which is how long the tails of real ones are.
    fn ordinary(random: &mut impl Rng, count: usize, median: f64) -> Vec<Millis> {
        let wait = |share: f64| Millis::from_secs_f64(median * (share / (1.0 - share)).sqrt());
        let mut waits = Vec::from_iter((0..count).map(|_| wait(random.random())));
        waits.sort_unstable();
        waits
    }

    #[test]
    fn ordinary_waits_hardly_ever_heap_up() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for (count, median) in [(100, 6.0), (3000, 6.0), (30, 60.0), (1000, 60.0)] {
            let heaps = (0..300).filter(|_| heap(&ordinary(&mut random, count, median)).is_some());
            assert!(heaps.count() <= 3, "{count} waits of about {median} s");
        }
    }

    #[test]
    fn a_dozen_time_outs_stand_out_among_thousands_of_waits() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut waits = ordinary(&mut random, 3000, 6.0);
        waits.extend((0..12).map(|retry| Millis::from_secs(302 + 2 * retry)));
        waits.sort_unstable();
        let found = heap(&waits).unwrap();
        assert!(found.len() >= 12 && found[0] >= Millis::from_secs(295), "{found:?}");
    }
}
