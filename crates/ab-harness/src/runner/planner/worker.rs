//! The thread of one attempt.

use std::sync::mpsc::{self, Sender};

use super::activity::Activity;
use super::attempt::{Attempt, Attempted};
use super::oversight::{Oversight, Touched};
use super::records::UnchargedRecord;
use crate::runner::error::{Error, Result};
use crate::runner::executor::{Executor, Job};
use crate::runner::plan::Ticket;
use crate::runner::prepared::Prepared;
use crate::runner::words::abridged;
use crate::stored::{RunKey, RunOutcome};

/// What an attempt tells the dispatcher.
pub(super) enum Message {
    /// The attempt waits to hear whether the cap is near, so that it never runs ahead of it.
    Spent(Ticket, RunKey, Activity, Sender<bool>),
    Finished(Ticket, Box<Finished>),
}

pub(super) struct Finished {
    pub(super) attempt: UnchargedRecord,
    pub(super) touched: Result<Touched>,
    pub(super) error: Option<Error>,
}

pub(super) fn job<'a>(prepared: &'a Prepared<'a>, key: &RunKey) -> Option<Job<'a>> {
    Some(Job {
        arm: prepared.arm(&key.arm)?,
        task: prepared.tasks.iter().find(|task| task.task.id == key.task)?,
        model: prepared.models.iter().find(|&model| *model == key.model)?,
        prepared,
    })
}

/// Makes `attempt`, and reports its spending and its end.
pub(super) fn work(
    attempt: &Attempt<'_>,
    ticket: Ticket,
    executor: &dyn Executor,
    oversight: &Oversight,
    dispatcher: &Sender<Message>,
) {
    let Attempt { job, layout, id, key, stop, .. } = attempt;
    let on_spending = |activity: &Activity| {
        let (answer, answered) = mpsc::channel();
        dispatcher.send(Message::Spent(ticket, key.clone(), activity.clone(), answer)).ok();
        answered.recv().unwrap_or(true)
    };
    let mut attempted = Attempted::default();
    // Its files are removed only after the report below, while the next run is already starting.
    let mut execution = None;
    let ran = attempt.with_task_files(|| executor.lay_out(job, stop)).and_then(|laid_out| {
        attempt.run(&mut **execution.insert(laid_out), &mut attempted, on_spending)
    });
    if ran.is_err() {
        // Its host may still be spending.
        execution.take();
    }
    let error = match ran {
        Ok(()) | Err(Error::Interrupted) => None,
        Err(Error::Environment(why)) => {
            let reason = abridged(&job.prepared.keys.redact(&why));
            attempted.outcome = Some((RunOutcome::EnvironmentError, Some(reason)));
            None
        }
        Err(error) => Some(error),
    };
    let attempt = UnchargedRecord::new(job.prepared, layout, id, key, attempted);
    oversight.look(|touched| {
        dispatcher
            .send(Message::Finished(ticket, Box::new(Finished { attempt, touched, error })))
            .ok();
    });
}
