//! The shape of the built-in table, and how to read it.

use session_model::{Service, Timestamp, Tokens};

use super::name::ModelName;
use super::table::{ALIASES, LISTINGS};
use super::tariff::Tariff;

const MILLIS_PER_MINUTE: i64 = 60_000;
const MINUTES_PER_DAY: i64 = 24 * 60;

/// One model's list prices.
#[derive(Debug)]
pub(super) struct Listing {
    /// Of those that hold at a time, the last counts.
    periods: &'static [Period],
    /// What each level of service multiplies the rates of tokens by.
    services: &'static [(Service, f64)],
    /// What Bedrock multiplies them by for a request that stays in one region.
    pub(super) regional: f64,
}

/// The prices from one day on.
#[derive(Debug)]
pub(super) struct Period {
    /// In days since the Unix epoch.
    start: i64,
    /// The minutes of each day in which it holds, in UTC.
    minutes: (i64, i64),
    /// In order of size.
    tiers: &'static [Tier],
    thousand_searches: Option<f64>,
}

/// The rates of every token of a request whose context is above a size.
#[derive(Debug)]
pub(super) struct Tier {
    above: Tokens,
    per_million: [f64; 5],
}

impl Listing {
    /// The listing of exactly this model, or else of its undated name.
    pub(super) fn find(name: &ModelName) -> Option<&'static Self> {
        fn get<T>(rows: &'static [(&str, T)], name: &str) -> Option<&'static T> {
            rows.binary_search_by_key(&name, |row| row.0).ok().map(|at| &rows[at].1)
        }
        let named = |id| get(LISTINGS, id).or_else(|| get(LISTINGS, get(ALIASES, id)?));
        named(name.id()).or_else(|| named(name.undated()?))
    }

    pub(super) fn has_name_from(start: &str) -> bool {
        LISTINGS.iter().any(|row| row.0.starts_with(start))
    }

    /// The standard prices at a time, or the newest, for a request with so much context.
    pub(super) fn tariff(&self, at: Option<Timestamp>, context: Tokens) -> Option<Tariff> {
        let minute = at.unwrap_or(Timestamp::MAX).unix_millis() / MILLIS_PER_MINUTE;
        let period = self.periods.iter().rfind(|period| period.holds(minute))?;
        let (base, long) = period.tiers.split_first()?;
        let tier = long.iter().rfind(|tier| context > tier.above).unwrap_or(base);
        Some(Tariff::new(tier.per_million, period.thousand_searches))
    }

    /// What `service` multiplies the standard rates by, if that is listed.
    pub(super) fn factor(&self, service: Service) -> Option<f64> {
        if service == Service::Standard {
            return Some(1.0);
        }
        self.services.iter().find(|listed| listed.0 == service).map(|listed| listed.1)
    }

    pub(super) const fn services(self, services: &'static [(Service, f64)]) -> Self {
        Self { services, ..self }
    }

    pub(super) const fn regional(self, regional: f64) -> Self {
        Self { regional, ..self }
    }
}

impl Period {
    fn holds(&self, unix_minute: i64) -> bool {
        unix_minute / MINUTES_PER_DAY >= self.start
            && (self.minutes.0..self.minutes.1).contains(&(unix_minute % MINUTES_PER_DAY))
    }

    pub(super) const fn searches(self, thousand: f64) -> Self {
        Self { thousand_searches: Some(thousand), ..self }
    }

    pub(super) const fn between(self, start: i64, end: i64) -> Self {
        Self { minutes: (start, end), ..self }
    }
}

pub(super) const fn listing(periods: &'static [Period]) -> Listing {
    Listing { periods, services: &[], regional: 1.0 }
}

pub(super) const fn since(unix_day: i64, tiers: &'static [Tier]) -> Period {
    Period { start: unix_day, minutes: (0, MINUTES_PER_DAY), tiers, thousand_searches: None }
}

/// Takes the rates in the order of [`Tariff::new`].
pub(super) const fn tier(above: u64, per_million: [f64; 5]) -> Tier {
    Tier { above: Tokens(above), per_million }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_in_the_table_is_found_and_always_has_a_price() {
        let names = LISTINGS.iter().map(|row| row.0).chain(ALIASES.iter().map(|row| row.0));
        for name in names {
            assert_eq!(ModelName::new(name).id(), name);
            let listing = Listing::find(&ModelName::new(name)).expect(name);
            for at in [Some(Timestamp::MIN), None] {
                let tariff = listing.tariff(at, Tokens::ZERO).expect(name);
                assert!(tariff.per_million.iter().all(|&rate| rate > 0.0), "{name}");
            }
            assert!(listing.periods.iter().all(|period| period.minutes.0 < period.minutes.1));
        }
    }
}
