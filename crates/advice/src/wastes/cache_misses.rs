//! History that was paid for again.
//!
//! No arm tests these. An experiment's runs have no breaks, and nobody changes a setting in them.

use bill::{HourCache, MissCause, Usd};
use phrase::counted;

use crate::Waste;
use crate::finding::{Draft, Remedy};
use crate::hosts::Controls;
use crate::spending::Spending;
use crate::words::short;

/// One finding for each cause that a person can do something about.
pub(super) fn find<'a>(
    spending: &'a Spending<'a>,
    controls: &'a Controls,
) -> impl Iterator<Item = Draft<'a>> {
    spending.misses.iter().filter_map(|(&cause, sums)| {
        let draft = Draft::of(Waste::CacheMisses, sums, "--list misses")?;
        let (why, remedy) = match cause {
            MissCause::Pause => (
                "The cache had expired during a pause.".into(),
                after_pause(draft.total.spend.usd, spending.hour_cache, controls),
            ),
            MissCause::ToolsChanged => (
                format!(
                    "The list of tools had changed. The dearest change was to {}.",
                    short(draft.subject)
                ),
                "Connect servers and load extensions before the first prompt, and leave them on."
                    .into(),
            ),
            _ => explain(cause).map(|(why, remedy)| (why.into(), remedy.into()))?,
        };
        let misses = counted(draft.total.count, "request");
        let summary = format!("Spent on {misses} that missed the cache. {why}");
        Some(Draft { subject: cause.id(), summary, remedy: Remedy::words(remedy), ..draft })
    })
}

/// The hour-long cache makes every write dearer, so it is advised only where it would have paid.
fn after_pause(missed: Usd, hour: HourCache, controls: &Controls) -> String {
    const COMPACT: &str = "Compact or end the session before a break.";
    match controls.hour_cache.filter(|_| hour.spared > Usd::ZERO) {
        Some(setting) if hour.spared > hour.added => {
            let share = (hour.spared - hour.added).dollars() / missed.dollars();
            let steps = controls.set("hour-cache", "To keep the cache for an hour", setting).text;
            format!(
                "{steps} After its dearer writes, that would have saved {:.0}% of this.",
                share * 100.0
            )
        }
        Some(_) => format!("{COMPACT} An hour-long cache would have cost more than it saved."),
        None => COMPACT.into(),
    }
}

/// Why the cache missed, and what to do. None for the misses that nobody can avoid.
fn explain(cause: MissCause) -> Option<(&'static str, &'static str)> {
    Some(match cause {
        MissCause::Compaction => (
            "A compaction had rewritten the history.",
            "For a new task, start a new session rather than compact.",
        ),
        MissCause::ModelSwitch => (
            "The model had changed, and each has a cache of its own.",
            "Choose the model before the first prompt, or switch just after a compaction.",
        ),
        MissCause::SystemChanged => (
            "The system prompt had changed.",
            "Keep what changes, such as the time, out of it. Check the extensions that add to it.",
        ),
        MissCause::HistoryChanged => (
            "Earlier thinking or results had been dropped from the history.",
            "Start a new session for each new task, so that less history is sent again.",
        ),
        MissCause::SettingsChanged => (
            "A setting had changed, such as the level of thinking.",
            "Choose the level of thinking before the first prompt.",
        ),
        MissCause::NeverCached => (
            "Nothing in those sessions was ever cached.",
            "Check that your provider or gateway has prompt caching turned on.",
        ),
        MissCause::Unknown => (
            "The logs show no reason.",
            "Check for a gateway that spreads requests, or an extension that rewrites them. \
             A shorter session loses less at each miss.",
        ),
        _ => return None,
    })
}
