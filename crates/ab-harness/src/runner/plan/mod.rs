//! Which runs to make, in what order, and when the cap allows one. Pure logic: no process, file
//! or clock.

mod forecast;
mod scheduler;

pub use forecast::{Forecast, forecast};
pub use scheduler::{Halt, Scheduler, Ticket};

use crate::stored::{Design, RunKey, Shard};

/// Every run of an experiment, or of one shard of it, in running order.
///
/// Each task and model runs its arms back to back, so that they meet the same provider weather.
/// The arm that goes first rotates, and every first repeat comes before any second, so that an
/// experiment cut short is still balanced.
pub fn runs(experiment: &Design, repeats: u32, shard: Option<Shard>) -> Vec<RunKey> {
    let Design { tasks, models, arms, .. } = experiment;
    // Dealt model by model, so that no shard gets only the dear one.
    let is_ours = |task: usize, model: usize| {
        shard.is_none_or(|Shard { index, count }| {
            (model * tasks.len() + task) % count.get() as usize == index.get() as usize - 1
        })
    };
    let mut runs = Vec::new();
    for repeat in 1..=repeats {
        for (t, task) in tasks.iter().enumerate() {
            for (m, model) in models.iter().enumerate().filter(|&(m, _)| is_ours(t, m)) {
                let first = (t + m + repeat as usize - 1).checked_rem(arms.len()).unwrap_or(0);
                runs.extend(arms[first..].iter().chain(&arms[..first]).map(|arm| RunKey {
                    set: task.set.clone(),
                    task: task.id.clone(),
                    model: model.clone(),
                    arm: arm.name.clone(),
                    repeat,
                }));
            }
        }
    }
    runs
}
