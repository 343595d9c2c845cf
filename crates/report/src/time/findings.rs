//! The sentences that the report opens with.

use active_time::{ModelTime, RecurringWait, Times};
use session_model::{Host, Millis};

use super::{Breakdown, durations, gaps, guesses, rows};
use crate::text::{counted, listed};
use crate::{Cell, Document, Evidence, Statement};

/// A smaller share of the total is left to the tables.
const WORTH_A_SENTENCE: f64 = 0.01;

/// The command with the most time is named from this share of the total on.
const NOTABLE_COMMAND: f64 = 0.05;

pub(super) fn add(breakdown: &Breakdown, document: &mut Document) {
    let (times, guesses) = (breakdown.total.times, breakdown.total.guesses);
    document.finding(headline(&times));
    if times.model() > Millis::ZERO {
        document.finding(model_time(&breakdown.model_time, breakdown.whole_answer_host));
    }
    if times.human > Millis::ZERO {
        document.finding(person(breakdown));
    }
    for waits in &breakdown.recurring_waits {
        document.finding(recurring(waits));
    }
    if guesses.stalls > Millis::ZERO {
        let evidence = Evidence::new("--gaps 20", gaps::HEADING).rows([gaps::STALL]);
        document.finding(evidence.after(format!(
            "Answers stalled for {} in all. A stall is a silence of over 2 minutes in the middle of \
             an answer.",
            Cell::from(guesses.stalls),
        )));
    }
    for statement in rows::finding(breakdown).into_iter().chain(slowest_command(breakdown)) {
        document.finding(statement);
    }

    if let [first, ..] = &breakdown.untimed_files[..] {
        document.warning(match breakdown.untimed_files.len() {
            1 => format!("One log has no times, and is left out: {first}."),
            count => format!(
                "{} have no times, and are left out. One is {first}.",
                counted(count, "log")
            ),
        });
    }
    if !breakdown.unopened_phases.is_empty() {
        document.warning(format!(
            "No prompt or slash command opens the phase {}.",
            listed(&breakdown.unopened_phases)
        ));
    }
    crate::intake::warn(&breakdown.intake, document);
}

fn headline(times: &Times) -> String {
    let total = times.total();
    let part = |time: Millis| format!("{} ({})", Cell::from(time), Cell::share(time.0, total.0));
    let is_worth_telling = |time: Millis| time.share_of(total) >= Some(WORTH_A_SENTENCE);
    let mut sentences = vec![format!("The agent took {}.", Cell::from(total))];
    if times.model() > Millis::ZERO {
        sentences.push(format!("The model took {} of that.", part(times.model())));
    }
    if times.tool > Millis::ZERO {
        sentences.push(format!("Tools took {}.", part(times.tool)));
    }
    if is_worth_telling(times.subagents()) {
        sentences.push(format!("Subagent work that has no log took {}.", part(times.subagents())));
    }
    if is_worth_telling(times.other()) {
        sentences.push(format!(
            "Other things took {}, such as compactions, background work or calls with no logged \
             time.",
            part(times.other())
        ));
    }
    sentences.join(" ")
}

fn model_time(time: &ModelTime, whole_answer_host: Option<Host>) -> String {
    let measured = [
        (time.measured_generation, "generating output"),
        (time.measured_wait, "waiting for an answer to begin"),
    ];
    let measured = measured.iter().filter(|(time, _)| *time > Millis::ZERO);
    let measured = listed(measured.map(|(time, what)| format!("{} to {what}", Cell::from(*time))));
    let estimated = time.estimated_generation.zip(time.estimated_wait);
    let unsplit = time.undivided + estimated.map_or(Millis::ZERO, |(a, b)| a + b);

    let mut sentences = Vec::new();
    if !measured.is_empty() {
        sentences
            .push(format!("Of the model's time, {}.", measured.replacen(" to ", " went to ", 1)));
    }
    if unsplit > Millis::ZERO {
        let rest = match measured.is_empty() {
            true => "the model's time".to_owned(),
            false => format!("the other {}", Cell::from(unsplit)),
        };
        sentences
            .push(format!("The logs do not say how much of {rest} was generating or waiting."));
        sentences.extend(
            whole_answer_host.map(|host| format!("{host} logs only the end of each answer.")),
        );
    }
    if let Some((generation, wait)) = estimated {
        sentences.push(format!(
            "An estimate from token counts gives {} of it to generating and {} to waiting.",
            Cell::from(generation),
            Cell::from(wait),
        ));
        if time.undivided.share_of(unsplit) >= Some(WORTH_A_SENTENCE) {
            sentences
                .push(format!("The remaining {} has no estimate.", Cell::from(time.undivided)));
        }
    }
    sentences.join(" ")
}

fn person(breakdown: &Breakdown) -> Statement {
    let (human, guessed) = (breakdown.total.times.human, breakdown.total.guesses.human());
    let text = format!(
        "The agent also waited {} for a person. That is not in its total.",
        Cell::from(human)
    );
    if guessed == Millis::ZERO {
        return text.into();
    }
    let part = if guessed == human { "All".to_owned() } else { Cell::from(guessed).to_string() };
    let text = format!("{text} {part} of this wait is a guess, explained at the end.");
    breakdown.linked(text, guesses::HEADING, [])
}

fn recurring(waits: &RecurringWait) -> Statement {
    let [shortest, longest] = [waits.shortest, waits.longest].map(|it| Cell::from(it).to_string());
    let length = if shortest == longest { shortest } else { format!("{shortest} to {longest}") };
    let lengths = waits.examples.iter().map(|gap| Cell::from(gap.length).to_string());
    Evidence::new(format!("--gaps {}", waits.gaps_as_long), gaps::HEADING).rows(lengths).after(format!(
        "{} for the model in {} each lasted {length}. So many of one length suggest a time-out and \
         a retry. Together they took {}.",
        counted(waits.count, "wait"),
        waits.host,
        Cell::from(waits.sum),
    ))
}

fn slowest_command(breakdown: &Breakdown) -> Option<Statement> {
    let [command, _, ..] = &breakdown.commands[..] else { return None };
    let is_notable =
        |sum: &Millis| sum.share_of(breakdown.total.times.total()) >= Some(NOTABLE_COMMAND);
    let text = format!(
        "The command with the most time is {}: {} in {}.",
        command.name,
        Cell::from(command.durations.sum.filter(is_notable)?),
        counted(command.durations.timed_calls, "timed run"),
    );
    Some(breakdown.linked(text, durations::COMMANDS, [command.name.clone()]))
}
