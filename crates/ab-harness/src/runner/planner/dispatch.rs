//! Running attempts side by side. Each has a thread; this one alone decides, stores and reports.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use agent_host::process::Cancel;

use super::activity::Activity;
use super::attempt::Attempt;
use super::oversight::{Oversight, Touched};
use super::store::Store;
use super::worker::{Finished, Message, job, work};
use super::{Progress, Runner, RunnerEvent, needs_usage, tariff};
use crate::Usd;
use crate::runner::RunSettings;
use crate::runner::error::Error;
use crate::runner::executor::Protection;
use crate::runner::foresight::Foresight;
use crate::runner::plan::{Halt, Scheduler, Ticket};
use crate::runner::prepared::Prepared;
use crate::stored::{CostBasis, Manifest, RunKey, RunOutcome, RunRecord};

/// How soon an interrupt is noticed.
const TICK: Duration = Duration::from_millis(50);
/// Within this many requests of the cap, spending is followed as closely as can be.
const NEAR_CAP: u64 = 30;
/// One answer may lack its usage by accident. With two, the cap cannot be kept.
const MOST_UNMETERED: u64 = 1;

/// Runs until nothing more may start. Gives the reason if that is early, and the first error.
pub(super) fn run(
    runner: &mut Runner<'_>,
    observe: impl FnMut(RunnerEvent<'_>),
) -> (Option<Halt>, Option<Error>) {
    let Runner { prepared, executor, store, manifest, scheduler, foresight, interrupt, .. } =
        runner;
    let (prepared, executor, layout) = (&*prepared, &**executor, &store.layout.clone());
    let protection = executor.protection();
    let oversight = &match Oversight::new(prepared, protection, layout.root()) {
        Ok(oversight) => oversight,
        Err(error) => return (Some(Halt::Broken), Some(error)),
    };
    let (stop, (sender, messages)) = (&Cancel::default(), mpsc::channel());
    let began = (Instant::now(), progress(scheduler, store, manifest, prepared.settings).done);
    let mut dispatcher = Dispatcher {
        prepared,
        protection,
        store,
        manifest,
        scheduler,
        foresight,
        stop,
        observe,
        began,
        breach: None,
        error: None,
    };

    thread::scope(|scope| {
        // Dropped before the scope waits for the workers, which may be waiting for an answer.
        let messages = messages;
        let mut workers = Vec::new();
        loop {
            if interrupt.is_cancelled() {
                dispatcher.scheduler.halt(Halt::Interrupted);
            }
            while let Some((ticket, key)) = dispatcher.scheduler.start() {
                let (id, sender) = (dispatcher.store.next_id(&key), sender.clone());
                workers.push(scope.spawn(move || {
                    let job = job(prepared, &key)?;
                    let (tariff, reads) =
                        (tariff(prepared, job.arm.model(job.model)), &oversight.reads);
                    work(
                        &Attempt { job, layout, id, key, tariff, reads, stop },
                        ticket,
                        executor,
                        oversight,
                        &sender,
                    );
                    Some(())
                }));
            }
            if dispatcher.scheduler.in_flight() == 0 {
                break;
            }
            dispatcher.stop_runs_if_halted();
            workers.retain(|worker| !worker.is_finished());
            match messages.recv_timeout(TICK) {
                Ok(Message::Spent(ticket, key, activity, answer)) => {
                    dispatcher.note_spending(ticket, &key, &activity);
                    dispatcher.stop_runs_if_halted();
                    answer.send(dispatcher.scheduler.would_pass_cap(NEAR_CAP)).ok();
                }
                Ok(Message::Finished(ticket, finished)) => dispatcher.record(ticket, *finished),
                // A worker has panicked, and the scope will pass that on.
                Err(_) if workers.is_empty() => break,
                Err(_) => {}
            }
            let progress = dispatcher.progress();
            (dispatcher.observe)(RunnerEvent::Progressed(progress));
        }
    });

    let Progress { done, planned, .. } = dispatcher.progress();
    let halt = dispatcher.breach.or(dispatcher.scheduler.halted().filter(|_| done < planned));
    (halt, dispatcher.error)
}

/// Where attempts report.
struct Dispatcher<'a, Observer> {
    prepared: &'a Prepared<'a>,
    protection: Protection,
    store: &'a mut Store,
    manifest: &'a Manifest,
    scheduler: &'a mut Scheduler,
    foresight: &'a mut Foresight,
    stop: &'a Cancel,
    observe: Observer,
    /// When this session began, and how many runs were done by then.
    began: (Instant, usize),
    /// What some run in flight may have done, which leaves them all without a result.
    breach: Option<Halt>,
    error: Option<Error>,
}

impl<Observer: FnMut(RunnerEvent<'_>)> Dispatcher<'_, Observer> {
    fn note_spending(&mut self, ticket: Ticket, key: &RunKey, activity: &Activity) {
        self.scheduler.observe(ticket, activity.spending.known);
        if let Some(model) = &activity.spending.unpriced {
            self.scheduler.halt(Halt::Unpriced(model.clone()));
        }
        let model = self.prepared.model_of(key);
        if activity.unmetered > MOST_UNMETERED && needs_usage(self.prepared, model) {
            self.scheduler.halt(Halt::Unmetered(model.into()));
        }
    }

    fn stop_runs_if_halted(&mut self) {
        if self.scheduler.must_stop_runs() && !self.stop.is_cancelled() {
            self.stop.cancel();
            self.scheduler.halted().inspect(|halt| (self.observe)(RunnerEvent::Stopping(halt)));
        }
    }

    fn record(&mut self, ticket: Ticket, Finished { attempt, touched, error }: Finished) {
        // A trace that cannot be read shows no answers.
        let has_answers = attempt.activity.has_answers || attempt.record.outcome.counts();
        self.note_spending(ticket, &attempt.record.key, &attempt.activity);
        error.into_iter().for_each(|error| self.fail(error));
        let mut record = attempt.charge(self.scheduler.dearest());
        match touched {
            Ok(touched) => self.note_touched(touched),
            Err(error) => self.fail(error),
        }
        self.deny_unfair_result(&mut record);
        if has_answers
            && !matches!(record.outcome, RunOutcome::Stopped | RunOutcome::EnvironmentError)
            && record.cost_basis == CostBasis::Assumed
            && record.cost == Usd::ZERO
        {
            self.scheduler.halt(Halt::Unmetered(self.prepared.model_of(&record.key).into()));
        }
        if record.outcome == RunOutcome::Stopped && record.reason.is_none() {
            record.reason = self.scheduler.halted().map(|halt| halt.to_string());
        }

        self.scheduler.finish(ticket, &record);
        self.foresight.note(&record);
        match self.store.append(&record) {
            Ok(()) => {
                let progress = self.progress();
                (self.observe)(RunnerEvent::Finished(&record, progress));
            }
            Err(error) => self.fail(error),
        }
    }

    fn note_touched(&mut self, Touched { changed_by_user, changed, read }: Touched) {
        if !changed_by_user.is_empty() {
            (self.observe)(RunnerEvent::ChangedByUser(&changed_by_user));
        }
        let names = |files: &[std::path::PathBuf]| {
            files.iter().map(|it| it.display().to_string()).collect()
        };
        match &mut self.breach {
            Some(Halt::CheckoutChanged(earlier)) => earlier.extend::<Vec<_>>(names(&changed)),
            _ if !changed.is_empty() => self.breach = Some(Halt::CheckoutChanged(names(&changed))),
            _ if !read.is_empty() => self.breach = Some(Halt::AnswersRead(names(&read))),
            _ => {}
        }
    }

    fn deny_unfair_result(&mut self, record: &mut RunRecord) {
        if let Some(breach) = &self.breach {
            (record.outcome, record.reason) =
                (RunOutcome::CheckoutChanged, Some(breach.to_string()));
            self.scheduler.halt(breach.clone());
        } else if let Some(flag) = record.flags.first()
            && self.protection == Protection::None
            && record.outcome == RunOutcome::Pass
        {
            let reason = format!("nothing kept it from reading, and a call {flag}");
            (record.outcome, record.reason) = (RunOutcome::Fail, Some(reason));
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
        Progress { time_left, forecast: self.foresight.forecast(), ..progress }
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
        forecast: None,
        time_left: None,
    }
}
