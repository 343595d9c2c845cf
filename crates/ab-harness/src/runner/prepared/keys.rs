//! The user's keys: handing them to the host, and keeping them out of the results.

use std::env;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use agent_host::{Profile, Variables};
use serde_json::Value;

use super::redact::Redactor;
use super::secrets::Secrets;
use crate::runner::Experiment;
use crate::runner::error::{Error, Result};
use crate::runner::experiment::spec::ProviderSpec;

/// The secrets that an experiment knows of.
pub(crate) struct Keys {
    /// The user's sign-in file, for a paid run.
    pub(crate) sign_in: Option<PathBuf>,
    /// Masks only what is called a key. Stored digests depend on it.
    named: Redactor,
    known: Mutex<Known>,
}

struct Known {
    secrets: Secrets,
    sign_in_written: Option<SystemTime>,
    redactor: Arc<Redactor>,
}

impl Keys {
    /// Gathers what the experiment names as a key, whatever else is named like one, and all that
    /// it passes on.
    pub(crate) fn gather(experiment: &Experiment, models: &[String], signs_in: bool) -> Self {
        let (spec, profile) = (&experiment.spec, experiment.profile());
        let mut secrets = Secrets::default();
        let servers = spec.arms.iter().flat_map(|arm| arm.get_ref().mcp.values());
        let named = models.iter().flat_map(|model| profile.key_variables(Some(model)));
        let named = named.chain(spec.provider.keys.iter().cloned());
        let named =
            named.chain(servers.flat_map(|s| s.keys.iter().chain(s.header_env.values()).cloned()));
        for value in named.filter_map(|name| env::var(name).ok()) {
            secrets.add_key(value.strip_prefix("Bearer ").unwrap_or(&value));
        }
        for (name, value) in env::vars_os() {
            secrets.add_named(&name.to_string_lossy(), &value.to_string_lossy());
        }
        secrets.add_document(&serde_json::json!([spec.provider, spec.arms]));
        secrets.add_document(&experiment.harbor().environment.clone().into());
        let named = secrets.redactor();

        let provider = &spec.provider;
        let mut passed = vec![provider.env.clone(), present(&provider.pass_env)];
        for model in models {
            passed.push(present(profile.provider_variables(Some(model))));
            // A key variable may name the file that holds the key.
            let files = present(&profile.key_variables(Some(model))).into_values();
            for text in files.filter_map(|file| std::fs::read_to_string(file).ok()) {
                secrets.add_document(&serde_json::from_str(&text).unwrap_or_default());
                secrets.add_key(&text);
            }
        }
        // An arm's copy of the checkout has these, and its server may need them there.
        for folder in experiment.protected.iter().chain([&experiment.folder]) {
            let files = [".env", ".env.local", ".envrc"].map(|name| folder.join(name));
            let texts =
                files.iter().filter(|file| file.is_file()).flat_map(std::fs::read_to_string);
            texts.for_each(|text| secrets.add_variables_file(&text));
        }
        secrets.add_settings("", &provider.settings);
        secrets.add_settings("", &experiment.harbor().environment);
        for arm in spec.arms.iter().map(|arm| arm.get_ref()) {
            passed.push(arm.env.clone());
            secrets.add_command(&arm.args);
            secrets.add_settings("", &arm.settings);
            for server in arm.mcp.values() {
                passed.extend([server.env.clone(), server.headers.clone()]);
                secrets.add_command(&server.command);
                server.url.iter().for_each(|url| secrets.add_address(url));
            }
        }
        passed.iter().flatten().for_each(|(name, value)| secrets.add_passed(name, value));
        let redactor = secrets.redactor().into();
        Self {
            named,
            sign_in: signs_in.then(|| profile.sign_in_file()).flatten(),
            known: Mutex::new(Known { secrets, sign_in_written: None, redactor }),
        }
    }

    /// Masks every secret known by now: a host may refresh its token in the middle of a run.
    pub(crate) fn redactor(&self) -> Arc<Redactor> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = &self.sign_in
            && let written = file.metadata().and_then(|file| file.modified()).ok()
            && written != known.sign_in_written
            && let Ok(document) =
                serde_json::from_slice::<Value>(&std::fs::read(file).unwrap_or_default())
        {
            known.secrets.add_document(&document);
            known.sign_in_written = written;
            known.redactor = known.secrets.redactor().into();
        }
        Arc::clone(&known.redactor)
    }

    /// `text` without the keys, which may change between sessions, and with all other settings.
    pub(crate) fn without_keys(&self, text: &str) -> String {
        self.named.text(text).into_owned()
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        self.redactor().text(text).into_owned()
    }

    /// The key variables for a paid run of `model`, or what the user must set.
    pub(crate) fn for_model(
        &self,
        profile: &Profile,
        provider: &ProviderSpec,
        model: &str,
    ) -> Result<Variables> {
        let usual = profile.key_variables(Some(model));
        let mut keys = required(&provider.keys)?;
        keys.extend(present(&usual));
        // Settings, extensions and variables can sign a host in by means that only it knows.
        let is_configured = !(provider.settings.is_empty()
            && provider.extensions.is_empty()
            && provider.env.is_empty()
            && provider.pass_env.is_empty());
        if keys.is_empty() && self.sign_in.is_none() && !is_configured {
            let advice = match usual.join(" or ") {
                none if none.is_empty() => "sign in to it first".into(),
                names => format!("set {names}"),
            };
            return Err(Error::NoKey { host: profile.host, model: model.into(), advice });
        }
        // What the file itself sets stands.
        let beside = present(profile.provider_variables(Some(model))).into_iter();
        keys.extend(beside.filter(|(name, _)| !provider.env.contains_key(name)));
        Ok(keys)
    }
}

/// Those of the variables `names` that are set.
pub(crate) fn present(names: &[impl AsRef<str>]) -> Variables {
    let value = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
    names.iter().filter_map(|name| Some((name.as_ref().into(), value(name.as_ref())?))).collect()
}

/// The variables `names`, which must all be set.
pub(crate) fn required(names: &[String]) -> Result<Variables> {
    let found = present(names);
    match names.iter().find(|&name| !found.contains_key(name)) {
        Some(unset) => Err(Error::UnsetVariable(unset.clone())),
        None => Ok(found),
    }
}
