//! The shape of `tool-ab.toml`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use agent_host::{Profile, Variables};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};
use toml::Spanned;

use super::harbor::HarborSpec;
use crate::Price;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Spec {
    #[serde(rename = "format")]
    _format: Option<u32>,
    pub(crate) tasks: Vec<Spanned<PathBuf>>,
    #[serde(default)]
    pub(crate) models: Vec<String>,
    pub(crate) protect: Option<Vec<Spanned<PathBuf>>>,
    #[serde(default)]
    pub(crate) writable: Vec<Spanned<PathBuf>>,
    #[serde(default)]
    pub(crate) readable: Vec<Spanned<PathBuf>>,
    pub(crate) rules: Option<Spanned<PathBuf>>,
    pub(crate) host: Spanned<HostSpec>,
    pub(crate) harbor: Option<Spanned<HarborSpec>>,
    #[serde(default)]
    pub(crate) provider: ProviderSpec,
    #[serde(default)]
    pub(crate) prices: BTreeMap<String, Price>,
    #[serde(rename = "arm")]
    pub(crate) arms: Vec<Spanned<ArmSpec>>,
    #[serde(default)]
    pub(crate) compare: Vec<Spanned<CompareSpec>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HostSpec {
    #[serde(rename = "name", deserialize_with = "launchable")]
    pub(crate) profile: &'static Profile,
    pub(crate) command: Option<PathBuf>,
    pub(crate) version: Option<String>,
}

/// Reads a host's id. The error has serde's usual wording, which gets a suggestion.
fn launchable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<&'static Profile, D::Error> {
    let name = String::deserialize(deserializer)?;
    Profile::all().find(|profile| profile.host.id() == name).ok_or_else(|| {
        let ids: Vec<_> = Profile::all().map(|profile| profile.host.id()).collect();
        de::Error::custom(format!("unknown variant `{name}`, expected `{}`", ids.join("`, `")))
    })
}

/// What all arms share.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct ProviderSpec {
    /// Variables that hold keys: for the host only, and never stored.
    pub(crate) keys: Vec<String>,
    /// Other variables to pass on, to setup commands and checkers too.
    pub(crate) pass_env: Vec<String>,
    pub(crate) env: Variables,
    pub(crate) extensions: Vec<String>,
    pub(crate) settings: Map<String, Value>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ArmSpec {
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) extensions: Vec<String>,
    #[serde(default)]
    pub(crate) mcp: BTreeMap<String, ServerSpec>,
    pub(crate) tools: Option<Vec<String>>,
    #[serde(default)]
    pub(crate) add_tools: Vec<String>,
    #[serde(default)]
    pub(crate) exclude_tools: Vec<String>,
    #[serde(default)]
    pub(crate) args: Vec<String>,
    #[serde(default)]
    pub(crate) env: Variables,
    // Stored digests hash an arm as it is serialised, so a key that it lacks must not show.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) files: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) instructions: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) skills: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) path: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) describe: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) revision: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) thinking: Option<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub(crate) settings: Map<String, Value>,
    /// Its servers join `mcp` when the file is loaded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) mcp_config: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct ServerSpec {
    pub(crate) command: Vec<String>,
    pub(crate) url: Option<String>,
    /// Where it starts, if not in the workspace.
    pub(crate) folder: Option<String>,
    pub(crate) env: Variables,
    /// Variables that hold its keys.
    pub(crate) keys: Vec<String>,
    /// The variable that holds each header's value.
    pub(crate) header_env: BTreeMap<String, String>,
    /// Headers with their values, which only an `mcp_config` gives.
    #[serde(skip_deserializing, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) headers: Variables,
    pub(crate) exposure: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CompareSpec {
    pub(crate) a: String,
    pub(crate) b: String,
    /// For arms whose tools are declared alike and behave differently.
    #[serde(default)]
    pub(crate) same_request: bool,
}
