//! Sorting trials into arms, and naming each arm by what tells it from the others.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::{Facts, Topic};
use crate::analysis::results::MOST_ARMS;
use crate::analysis::{Arm, Error};
use crate::harbor::{Job, Trial};
use crate::stored::Comparison;

/// Stands for the model of an agent that was given none.
const DEFAULT_MODEL: &str = "the default model";

pub(super) struct Arms {
    /// In the order of the jobs and of their agents, with Harbor's control scripts last.
    arms: Vec<(Facts, String)>,
    /// Each trial's arm, and the model that it is filed under.
    places: Vec<(usize, String)>,
}

impl Arms {
    pub(super) fn of(jobs: &[Job], trials: &[(&Job, &Trial)]) -> Result<Self, Error> {
        let mut all: Vec<_> = trials.iter().map(|(_, trial)| Facts::of(&trial.config)).collect();
        let mut order: Vec<_> = (0..all.len()).collect();
        order.sort_by_cached_key(|&at| {
            let (job, trial) = trials[at];
            let own = Facts::of_agent(&trial.config.agent);
            let listed = job.agents.iter().position(|agent| Facts::of_agent(agent) == own);
            let job = jobs.iter().position(|it| it.layout == job.layout);
            (own.is_control_script(), job, listed, all[at].clone())
        });
        add_versions(&mut all, trials);

        let shared = order.first().and_then(|&first| all[first].model.clone());
        let is_grid = is_grid(&all);
        let mut places = vec![Default::default(); all.len()];
        let mut distinct: Vec<Facts> = Vec::new();
        for at in order {
            let facts = &mut all[at];
            let own = facts.model.take_if(|_| is_grid);
            let model = own.or(shared.clone()).unwrap_or(DEFAULT_MODEL.into());
            let known = distinct.iter().position(|it| it == facts);
            if known.is_none() && distinct.len() == MOST_ARMS {
                let (job, trial) = trials[at];
                return Err(Error::ArmLimit(job.layout.run(&trial.name).display().to_string()));
            }
            places[at] = (known.unwrap_or(distinct.len()), model);
            distinct.extend(known.is_none().then(|| facts.clone()));
        }
        let names = names(&distinct);
        Ok(Self { arms: distinct.into_iter().zip(names).collect(), places })
    }

    /// The arm and the model of the trial `at`.
    pub(super) fn place_of(&self, at: usize) -> (String, String) {
        let (arm, model) = &self.places[at];
        (self.arms[*arm].1.clone(), model.clone())
    }

    /// Each arm against the first. The control scripts are compared only if little else is there.
    pub(super) fn comparisons(&self) -> Vec<Comparison> {
        let agents = self.arms.iter().filter(|(facts, _)| !facts.is_control_script()).count();
        let compared = if agents > 1 { &self.arms[..agents] } else { &self.arms };
        let Some(((_, control), rest)) = compared.split_first() else { return Vec::new() };
        rest.iter().map(|(_, arm)| Comparison { a: arm.clone(), b: control.clone() }).collect()
    }

    pub(super) fn into_list(self) -> Vec<Arm> {
        let first_model = self.arms.first().and_then(|(facts, _)| facts.model.clone());
        let arm = |(facts, name): &(Facts, String)| {
            let kin = self.arms.iter().map(|(it, _)| it).filter(|it| it.agent == facts.agent);
            let own = facts.settings.iter().filter(|(topic, value)| {
                kin.clone().any(|other| other.settings.get(topic) != Some(value))
            });
            let what = [facts.agent.clone()].into_iter().chain(facts.model.clone());
            let about: Vec<_> = what.chain(own.map(|(topic, value)| topic.with(value))).collect();
            Arm {
                name: name.clone(),
                about: Some(about.join("; ")),
                model: facts.model.clone().filter(|_| facts.model != first_model),
                ..Arm::default()
            }
        };
        self.arms.iter().map(arm).collect()
    }
}

/// Keeps apart the jobs that ran different versions of one agent. A trial that failed early has no
/// version, and goes by the others.
fn add_versions(all: &mut [Facts], trials: &[(&Job, &Trial)]) {
    let (mut in_job, mut anywhere) = (BTreeMap::new(), BTreeMap::new());
    for (facts, (job, trial)) in all.iter().zip(trials) {
        if let Some(version) = trial.agent_version() {
            in_job.entry((facts.clone(), job.layout.root())).or_insert(version);
            anywhere.entry(facts.clone()).or_insert(version);
        }
    }
    for (facts, (job, _)) in all.iter_mut().zip(trials) {
        let version = in_job.get(&(facts.clone(), job.layout.root())).or(anywhere.get(facts));
        facts.settings.extend(version.map(|&version| (Topic::Version, version.into())));
    }
}

/// Whether several agents each ran the same several models. Each model is then ruled on by itself.
fn is_grid(all: &[Facts]) -> bool {
    let mut models: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for facts in all.iter().filter(|facts| !facts.is_control_script()) {
        models.entry((&facts.agent, &facts.settings)).or_default().insert(&facts.model);
    }
    let first = models.values().next().filter(|first| first.len() > 1 && models.len() > 1);
    first.is_some_and(|first| models.values().all(|others| others == first))
}

/// The agent's name, and as few settings as tell it from the others of that name.
fn names(arms: &[Facts]) -> Vec<String> {
    let settings = |facts: &Facts| -> BTreeMap<_, _> {
        let model = facts.model.clone().map(|model| (Topic::Model, model));
        facts.settings.clone().into_iter().chain(model).collect()
    };
    let label = |facts: &Facts| facts.agent.rsplit(':').next().unwrap_or_default().to_owned();
    let mut taken = BTreeMap::new();
    let name = |arm: &Facts| {
        let (own, mut name) = (settings(arm), label(arm));
        let mut alike: Vec<_> =
            arms.iter().filter(|it| *it != arm && label(it) == name).map(settings).collect();
        for (topic, value) in &own {
            if alike.iter().any(|other| other.get(topic) != Some(value)) {
                alike.retain(|other| other.get(topic) == Some(value));
                name = format!("{name}+{}", topic.with(value));
            }
        }
        match *taken.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name,
            count => format!("{name}#{count}"),
        }
    };
    arms.iter().map(name).collect()
}
