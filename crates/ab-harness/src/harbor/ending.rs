//! What a trial came to, by Harbor's own record of it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Deserializer, de};
use session_model::Millis;

use crate::stored::RunOutcome;

/// The name that Harbor gives to the number in `reward.txt`.
const USUAL_REWARD: &str = "reward";
/// How the names of the errors that Harbor lays at the provider's door begin, in small letters.
const PROVIDER_ERRORS: [&str; 11] = [
    "agentauthentication",
    "api",
    "authentication",
    "badrequest",
    "internalserver",
    "modelnotfound",
    "networkconnection",
    "permissiondenied",
    "ratelimit",
    "serviceunavailable",
    "unknownapi",
];

/// The parts of a trial's `result.json` that tell how it ended.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct TrialEnding {
    verifier_result: Option<Rewards>,
    #[serde(flatten)]
    whole: Step,
    step_results: Option<Vec<Step>>,
    /// Older releases do not write it.
    reward_valid: Option<bool>,
}

#[derive(Clone, Debug, Deserialize)]
struct Rewards {
    rewards: Option<BTreeMap<String, f64>>,
}

/// A trial, or one step of it.
#[derive(Clone, Debug, Deserialize)]
struct Step {
    exception_info: Option<Exception>,
    agent_result: Option<AgentResult>,
    agent_execution: Option<Span>,
}

#[derive(Clone, Debug, Deserialize)]
struct AgentResult {
    cost_usd: Option<f64>,
}

#[derive(Clone, Debug, Deserialize)]
struct Span {
    started_at: Option<Moment>,
    finished_at: Option<Moment>,
}

/// A time, which older releases write without an offset.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment(pub(crate) Timestamp);

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let local = |_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?);
        text.parse().or_else(local).map(Self).map_err(de::Error::custom)
    }
}

/// Its message is left unread: it can quote the prompt, and the agent's variables.
#[derive(Clone, Debug, Deserialize)]
struct Exception {
    exception_type: String,
}

/// A trial's outcome in our terms.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Grade {
    pub(crate) outcome: RunOutcome,
    pub(crate) reward: Option<f64>,
    pub(crate) reason: Option<String>,
}

impl TrialEnding {
    /// Whether its agent was ever started.
    pub(crate) fn has_run_agent(&self) -> bool {
        self.agents_steps().next().is_some()
    }

    /// What Harbor takes the agent to have spent, in dollars.
    pub(crate) fn cost(&self) -> Option<f64> {
        let costs = self.agents_steps().map(|step| step.agent_result.as_ref()?.cost_usd);
        costs.reduce(|a, b| Some(a? + b?))?
    }

    /// How long the agent ran.
    pub(crate) fn wall(&self) -> Option<Millis> {
        let length = |step: &Step| {
            let span = step.agent_execution.as_ref()?;
            u64::try_from(span.finished_at?.0.duration_since(span.started_at?.0).as_millis()).ok()
        };
        self.agents_steps().map(length).reduce(|a, b| a?.checked_add(b?))?.map(Millis)
    }

    fn steps(&self) -> impl Iterator<Item = &Step> + Clone {
        [&self.whole].into_iter().chain(self.step_results.iter().flatten())
    }

    fn agents_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps().filter(|step| step.agent_execution.is_some())
    }

    /// Goes by the reward `named`, else the usual or the only one. If that leaves the choice open,
    /// it gives the names that there are.
    pub(crate) fn grade(&self, named: Option<&str>) -> Result<Grade, Vec<String>> {
        let errors =
            self.steps().filter_map(|it| Some(&*it.exception_info.as_ref()?.exception_type));
        let error =
            errors.clone().find(|error| fault_of(error).is_some()).or(errors.clone().next());
        let fault = error.and_then(fault_of);

        let rewards = self.verifier_result.as_ref().and_then(|result| result.rewards.as_ref());
        let is_valid = self.reward_valid.unwrap_or(fault.is_none());
        let Some(rewards) = rewards.filter(|rewards| is_valid && !rewards.is_empty()) else {
            return Ok(Grade {
                outcome: fault.unwrap_or(RunOutcome::EnvironmentError),
                reward: None,
                reason: Some(error.unwrap_or("its tests gave no reward").into()),
            });
        };
        let only = || rewards.values().next().filter(|_| named.is_none() && rewards.len() == 1);
        let chosen = rewards.get(named.unwrap_or(USUAL_REWARD)).or_else(only);
        let &reward = chosen.ok_or_else(|| Vec::from_iter(rewards.keys().cloned()))?;
        let outcome = match error {
            _ if reward >= 1.0 => RunOutcome::Pass,
            Some("AgentTimeoutError") => RunOutcome::Timeout,
            _ => RunOutcome::Fail,
        };
        let after = error.map(|error| format!(", after {error}")).unwrap_or_default();
        let reason =
            (outcome != RunOutcome::Pass).then(|| format!("its reward is {reward}{after}"));
        Ok(Grade { outcome, reward: Some(reward), reason })
    }
}

/// The outcome, if `error` says that the user or the provider ended the trial.
fn fault_of(error: &str) -> Option<RunOutcome> {
    let name = error.to_lowercase();
    if error == "CancelledError" {
        return Some(RunOutcome::Stopped);
    }
    PROVIDER_ERRORS.iter().any(|start| name.starts_with(start)).then_some(RunOutcome::ProviderError)
}
