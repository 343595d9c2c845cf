//! The time that rules of thumb gave to a person.

use active_time::Guesses;
use session_model::Millis;

use crate::{Cell, Document};

pub(super) const HEADING: &str = "Guessed waits for a person";

pub(super) fn add(guesses: Guesses, document: &mut Document) {
    let explained = [
        (
            guesses.held_edits,
            "Edits took over 2 seconds. They were probably waiting for permission.",
        ),
        (
            guesses.overdue_shells,
            "Commands outlasted their time limit and were not stopped. They were probably waiting \
             for permission.",
        ),
        (
            guesses.beyond_recorded,
            "Calls took longer than the log says the tool ran. The rest was probably a wait for \
             permission.",
        ),
        (
            guesses.turn_excess,
            "Turns took longer than the log says the agent worked. The rest was probably a wait \
             for permission.",
        ),
        (
            guesses.away,
            "Nothing was logged for a long time in the middle of a turn. The person was probably \
             away, or the machine asleep.",
        ),
    ];
    let mut made = Vec::from_iter(explained.into_iter().filter(|(time, _)| *time > Millis::ZERO));
    made.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
    document
        .heading(HEADING)
        .list(made.iter().map(|(time, why)| format!("{}: {why}", Cell::from(*time))));
}
