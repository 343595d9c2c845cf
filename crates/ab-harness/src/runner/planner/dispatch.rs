//! Running attempts side by side. Each has a thread; this one alone decides, stores and reports.

use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use agent_host::process::Cancel;

use super::attempt::{Attempt, Attempted};
use super::records::UnchargedRecord;
use super::spending::Spending;
use super::store::Store;
use super::{Progress, Runner, RunnerEvent, tariff};
use crate::Usd;
use crate::runner::error::{Error, Result};
use crate::runner::plan::{Halt, Scheduler, Ticket};
use crate::runner::prepared::Prepared;
use crate::runner::{Guard, RunSettings};
use crate::stored::{CostBasis, Manifest, RunKey, RunOutcome};

/// How soon an interrupt is noticed.
const TICK: Duration = Duration::from_millis(50);

enum Message {
    Spent(Ticket, Spending),
    Finished(Ticket, Box<Finished>),
}

struct Finished {
    attempt: UnchargedRecord,
    changed: Vec<PathBuf>,
    error: Option<Error>,
}

/// Runs until nothing more may start. Gives the reason if that is early, and the first error.
pub(super) fn run(
    runner: &mut Runner<'_>,
    observe: impl FnMut(RunnerEvent<'_>),
) -> (Option<Halt>, Option<Error>) {
    let Runner { prepared, store, manifest, plays, scheduler, interrupt, .. } = runner;
    let (prepared, plays, layout) = (&*prepared, &*plays, &store.layout.clone());
    let guard = &match guard(prepared, store) {
        Ok(guard) => Mutex::new(guard),
        Err(error) => return (Some(Halt::Broken), Some(error)),
    };
    let (stop, (sender, messages)) = (&Cancel::default(), mpsc::channel());
    let began = (Instant::now(), progress(scheduler, store, manifest, prepared.settings).done);
    let mut dispatcher = Dispatcher {
        prepared,
        store,
        manifest,
        scheduler,
        observe,
        began,
        changed_by_runs: Vec::new(),
        error: None,
    };

    thread::scope(|scope| {
        let mut workers = Vec::new();
        loop {
            if interrupt.is_cancelled() {
                dispatcher.scheduler.halt(Halt::Interrupted);
            }
            while let Some((ticket, key)) = dispatcher.scheduler.start() {
                let (id, sender) = (dispatcher.store.next_id(&key), sender.clone());
                workers.push(scope.spawn(move || {
                    let attempt = |key: &RunKey| {
                        Some(Attempt {
                            arm: prepared.arms.iter().find(|arm| arm.name == key.arm)?,
                            task: prepared.tasks.iter().find(|task| task.task.id == key.task)?,
                            tariff: tariff(
                                prepared,
                                prepared.models.iter().find(|&model| *model == key.model)?,
                            ),
                            play: plays.get(&key.task).filter(|_| prepared.settings.rehearse),
                            key: key.clone(),
                            prepared,
                            layout,
                            id,
                            stop,
                        })
                    };
                    attempt(&key).inspect(|attempt| work(attempt, ticket, guard, &sender));
                }));
            }
            if dispatcher.scheduler.in_flight() == 0 {
                break;
            }
            if dispatcher.scheduler.must_stop_runs() && !stop.is_cancelled() {
                stop.cancel();
                dispatcher
                    .scheduler
                    .halted()
                    .inspect(|halt| (dispatcher.observe)(RunnerEvent::Stopping(halt)));
            }
            workers.retain(|worker| !worker.is_finished());
            match messages.recv_timeout(TICK) {
                Ok(Message::Spent(ticket, spending)) => dispatcher.note_spending(ticket, &spending),
                Ok(Message::Finished(ticket, finished)) => dispatcher.file(ticket, *finished),
                // A worker has panicked, and the scope will pass that on.
                Err(_) if workers.is_empty() => break,
                Err(_) => {}
            }
            let progress = dispatcher.progress();
            (dispatcher.observe)(RunnerEvent::Progressed(progress));
        }
    });

    let Progress { done, planned, .. } = dispatcher.progress();
    let halt = match dispatcher.changed_by_runs.is_empty() {
        true => dispatcher.scheduler.halted().filter(|_| done < planned),
        false => Some(Halt::CheckoutChanged(dispatcher.changed_by_runs)),
    };
    (halt, dispatcher.error)
}

/// An unconfined run could also change the copies that later runs load.
fn guard(prepared: &Prepared<'_>, store: &Store) -> Result<Guard> {
    let copies = (!prepared.is_sealed()).then(|| prepared.material.path().to_owned());
    let roots = prepared.experiment.protected.iter().cloned().chain(copies);
    let open = prepared.experiment.writable.iter().cloned().chain([store.layout.root().to_owned()]);
    Guard::new(roots.collect(), open.collect())
}

fn work(attempt: &Attempt<'_>, ticket: Ticket, guard: &Mutex<Guard>, dispatcher: &Sender<Message>) {
    let mut attempted = Attempted::default();
    // Removed only after the report below, while the next run is already starting.
    let mut workspace = None;
    let ran = attempt.prepared.workspace(attempt.task, attempt.stop).and_then(|made| {
        let on_spending = |spending| drop(dispatcher.send(Message::Spent(ticket, spending)));
        attempt.run(workspace.insert(made), &mut attempted, on_spending)
    });
    let Attempt { prepared, layout, id, key, .. } = attempt;
    let attempt = UnchargedRecord::new(prepared, layout, id, key, attempted);

    // Held until the message is sent, so that no later look overtakes the one that saw a change.
    let mut guard = guard.lock().unwrap_or_else(PoisonError::into_inner);
    let (changed, blind) =
        guard.changes().map_or_else(|e| (Vec::new(), Some(e)), |found| (found, None));
    let error = ran.err().filter(|error| !matches!(error, Error::Interrupted)).or(blind);
    dispatcher.send(Message::Finished(ticket, Box::new(Finished { attempt, changed, error }))).ok();
}

/// Where attempts report.
struct Dispatcher<'a, Observer> {
    prepared: &'a Prepared<'a>,
    store: &'a mut Store,
    manifest: &'a Manifest,
    scheduler: &'a mut Scheduler,
    observe: Observer,
    /// When this session began, and how many runs were done by then.
    began: (Instant, usize),
    /// The protected files that unconfined runs have changed.
    changed_by_runs: Vec<String>,
    error: Option<Error>,
}

impl<Observer: FnMut(RunnerEvent<'_>)> Dispatcher<'_, Observer> {
    fn note_spending(&mut self, ticket: Ticket, spending: &Spending) {
        self.scheduler.observe(ticket, spending.known);
        if let Some(model) = &spending.unpriced {
            self.scheduler.halt(Halt::Unpriced(model.clone()));
        }
    }

    fn file(&mut self, ticket: Ticket, Finished { attempt, changed, error }: Finished) {
        self.note_spending(ticket, &attempt.spending);
        error.into_iter().for_each(|error| self.fail(error));
        let mut record = attempt.charge(self.scheduler.dearest());

        if !self.prepared.is_sealed() {
            self.changed_by_runs.extend(changed.iter().map(|path| path.display().to_string()));
        } else if !changed.is_empty() {
            (self.observe)(RunnerEvent::ChangedByUser(&changed));
        }
        if !self.changed_by_runs.is_empty() {
            let halt = Halt::CheckoutChanged(self.changed_by_runs.clone());
            (record.outcome, record.reason) = (RunOutcome::CheckoutChanged, Some(halt.to_string()));
            self.scheduler.halt(halt);
        }
        let is_answer = matches!(record.outcome, RunOutcome::Pass | RunOutcome::Fail);
        if is_answer && record.cost_basis == CostBasis::Assumed && record.cost == Usd::ZERO {
            self.scheduler.halt(Halt::Unmetered(record.key.model.clone()));
        }
        record.reason = record.reason.or_else(|| {
            self.scheduler
                .halted()
                .filter(|_| record.outcome == RunOutcome::Stopped)
                .map(|halt| halt.to_string())
        });

        self.scheduler.finish(ticket, &record);
        match self.store.append(&record) {
            Ok(()) => {
                let progress = self.progress();
                (self.observe)(RunnerEvent::Finished(&record, progress));
            }
            Err(error) => self.fail(error),
        }
    }

    fn fail(&mut self, error: Error) {
        self.scheduler.halt(Halt::Broken);
        self.error.get_or_insert(error);
    }

    fn progress(&self) -> Progress {
        let progress = progress(self.scheduler, self.store, self.manifest, self.prepared.settings);
        let (began, done_before) = self.began;
        // Runs in flight are on average half done.
        let (finished, half) =
            ((progress.done - done_before) as f64, progress.in_flight as f64 / 2.0);
        let left = (progress.planned.saturating_sub(progress.done) as f64 - half).max(0.0);
        let time_left = (finished > 0.0).then(|| began.elapsed().mul_f64(left / (finished + half)));
        Progress { time_left, ..progress }
    }
}

pub(super) fn progress(
    scheduler: &Scheduler,
    store: &Store,
    manifest: &Manifest,
    settings: &RunSettings,
) -> Progress {
    Progress {
        planned: manifest.planned as usize,
        done: store.records.iter().filter(|record| record.outcome.counts()).count(),
        in_flight: scheduler.in_flight(),
        spent: scheduler.spent(),
        cap: settings.cap(),
        time_left: None,
    }
}
