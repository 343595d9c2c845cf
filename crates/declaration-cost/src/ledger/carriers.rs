//! The requests of one conversation, and what it costs to stay in some of them.

use std::iter::zip;
use std::ops::Range;

use bill::{DeclarationSize, Family, RequestCharge};

/// Declarations are estimated, and the prefix that holds them is counted. An estimate up to this
/// many times the prefix shrinks to fit it. Beyond that it is the count that cannot be right.
const MOST_SHRUNK: f64 = 2.0;

/// One request that declares tools.
pub(super) struct Carrier {
    pub(super) id: u32,
    pub(super) family: Family,
    pub(super) charge: Option<RequestCharge>,
}

/// What some tokens come to over some requests.
#[derive(Clone, Copy, Default)]
pub(super) struct Carried {
    pub(super) tokens: f64,
    pub(super) usd: f64,
    pub(super) priced_requests: u64,
}

/// Requests in order of id, with running sums, so that a stay of any length takes the same work.
pub(super) struct Carriers {
    ids: Vec<u32>,
    /// For each family in use, what one token comes to over the requests before each.
    sums: Vec<(Family, Vec<Carried>)>,
}

impl Carriers {
    /// `stays` has the ids of the requests that carry each size.
    pub(super) fn new(
        requests: &[Carrier],
        stays: impl Iterator<Item = (Range<u32>, DeclarationSize)> + Clone,
    ) -> Self {
        let mut carriers =
            Self { ids: requests.iter().map(|request| request.id).collect(), sums: Vec::new() };
        for &Carrier { family, .. } in requests {
            if carriers.sums.iter().all(|(known, _)| *known != family) {
                let sums = carriers.running_sums(requests, family, stays.clone());
                carriers.sums.push((family, sums));
            }
        }
        carriers
    }

    fn running_sums(
        &self,
        requests: &[Carrier],
        family: Family,
        stays: impl Iterator<Item = (Range<u32>, DeclarationSize)>,
    ) -> Vec<Carried> {
        let mut steps = vec![0.0; requests.len() + 1];
        for (ids, size) in stays {
            let Range { start, end } = self.places(&ids);
            steps[start] += size.tokens(family);
            steps[end] -= size.tokens(family);
        }
        let (mut declared, mut sum) = (0.0, Carried::default());
        let sums = zip(requests, steps).map(|(request, step)| {
            declared += step;
            if request.family == family {
                sum.add_request(request.charge, declared);
            }
            sum
        });
        [Carried::default()].into_iter().chain(sums).collect()
    }

    /// The places of the requests whose ids are in a range.
    pub(super) fn places(&self, ids: &Range<u32>) -> Range<usize> {
        let place = |id| self.ids.partition_point(|&other| other < id);
        place(ids.start)..place(ids.end)
    }

    /// What `size` comes to over the requests at these places.
    pub(super) fn carried(&self, places: &Range<usize>, size: DeclarationSize) -> Carried {
        let mut carried = Carried::default();
        for (family, sums) in &self.sums {
            let (before, after, tokens) =
                (sums[places.start], sums[places.end], size.tokens(*family));
            carried.tokens += (after.tokens - before.tokens) * tokens;
            carried.usd += (after.usd - before.usd) * tokens;
            carried.priced_requests += after.priced_requests - before.priced_requests;
        }
        carried
    }
}

impl Carried {
    /// Adds one token of a request that declares this many.
    fn add_request(&mut self, charge: Option<RequestCharge>, declared: f64) {
        let prefix = charge.map_or(0.0, |charge| charge.prefix_tokens.0 as f64);
        let Some(charge) = charge.filter(|_| prefix > 0.0 && declared <= prefix * MOST_SHRUNK)
        else {
            self.tokens += 1.0;
            return;
        };
        let scale = prefix / declared.max(prefix);
        self.tokens += scale;
        self.usd += scale * charge.prefix_usd.dollars() / prefix;
        self.priced_requests += u64::from(charge.usd.is_some());
    }
}
