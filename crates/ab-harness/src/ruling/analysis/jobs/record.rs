//! A trial as a record of ours.

use std::path::Path;

use bill::{PriceSource, Prices};
use confusion::Rules;
use session_model::{Filter, Logs, Usage};

use super::facts::Facts;
use crate::Usd;
use crate::analysis::Error;
use crate::harbor::{Grade, Trial};
use crate::score::score_trace;
use crate::stored::{CostBasis, Layout, RunKey, RunOutcome, RunRecord, Score};

pub(super) fn of(
    trial: &Trial,
    layout: &Layout,
    key: RunKey,
    reward: Option<&str>,
) -> Result<RunRecord, Error> {
    let ending = trial.result.as_ref().map(|result| &result.ending);
    let Grade { outcome, reward, reason } = match ending.map(|ending| ending.grade(reward)) {
        Some(grade) => {
            grade.map_err(|known| Error::WhichReward { trial: layout.run(&trial.name), known })?
        }
        None => {
            let reason = Some("it is still running, or Harbor was killed".into());
            Grade { outcome: RunOutcome::Stopped, reward: None, reason }
        }
    };
    let trace = layout.trace(&trial.name);
    let score = score_trace(&trace, &Rules::default());
    let score_error = score.as_ref().err().map(ToString::to_string);
    let score = score.ok().flatten();

    let is_free = Facts::of(&trial.config).is_control_script()
        || ending.is_some_and(|ending| !ending.has_run_agent());
    let by_harbor = || Usd::from_dollars(ending?.cost()?).filter(|&cost| cost > Usd::ZERO);
    let (cost, cost_basis) = (score.as_ref().and_then(Score::known_tokens))
        .and_then(|_| price(&trace))
        .or_else(|| Some((by_harbor().or(is_free.then_some(Usd::ZERO))?, CostBasis::Host)))
        .unwrap_or((Usd::ZERO, CostBasis::Assumed));
    Ok(RunRecord {
        id: trial.name.clone(),
        started: trial.started().unwrap_or_default(),
        wall_ms: ending.and_then(|ending| ending.wall()),
        flags: Vec::new(),
        rehearsal: false,
        key,
        outcome,
        reason,
        reward,
        cost,
        cost_basis,
        score,
        score_error,
    })
}

/// What the responses in `trace` cost, if each has a price.
fn price(trace: &Path) -> Option<(Usd, CostBasis)> {
    let (corpus, _) = Logs::find([trace]).ok()?.read(|| ()).ok()?;
    let (prices, everything) = (Prices::default(), Filter::default());
    let (mut sum, mut basis) = (Usd::ZERO, CostBasis::Host);
    for request in corpus.history(&everything).requests() {
        match prices.of(request.model()).cost(&request) {
            Some(cost) => {
                sum += cost.usd;
                if cost.source != PriceSource::Host {
                    basis = CostBasis::Prices;
                }
            }
            None if request.usage.at_least() == Usage::default() => {}
            None => return None,
        }
    }
    Some((sum, basis))
}
