//! Charging each tool for its text.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bill::Family;
use session_model::{Bytes, Tokens};
use xxhash_rust::xxh3::Xxh3;

use crate::cost::{Counter, InputPrice};
use crate::inventory::{Texts, Tool};
use crate::{Caveat, Charge, Cost, Group, Inventory, Measurement, Part, State, references};

impl Inventory {
    /// Charges each tool, with tokens only estimated.
    pub fn measure(&self) -> Measurement {
        self.charge_all(None)
    }

    /// Charges each tool, and counts o200k tokens too. The first call loads the tokenizer.
    #[cfg(feature = "tokenizer")]
    pub fn measure_with_tokenizer(&self) -> Measurement {
        self.charge_all(Some(crate::o200k))
    }

    fn charge_all(&self, o200k: Option<fn(&str) -> Option<Tokens>>) -> Measurement {
        let family = self.source.model.as_deref().map(Family::of).unwrap_or_default();
        let price = InputPrice::of(self.prices.of(self.source.model.as_deref()));
        let counter = Counter { family, price, o200k };
        let charges = self.tools.iter().map(|tool| self.charge(tool, counter));
        let (excluded, tools): (Vec<_>, Vec<_>) =
            charges.partition(|charge| charge.state == State::Excluded);
        let (off, on): (Vec<_>, Vec<_>) =
            tools.iter().partition(|charge| charge.state == State::OffByDefault);
        let sum = |charges: &[&Charge]| charges.iter().map(|charge| charge.cost).sum::<Cost>();
        let cost = |parts: &Vec<String>| counter.cost(parts.iter().map(String::as_str));
        let shared = cost(&self.shared);
        let default_total = shared + sum(&on);
        let total = default_total + sum(&off);

        let mut servers: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for charge in &tools {
            if let Some(server) = &charge.server {
                servers.entry(server).or_default().push(charge);
            }
        }
        Measurement {
            source: self.source.clone(),
            family,
            price,
            shared,
            undivided_prompt: self.undivided_prompt.as_ref().map(cost),
            total,
            default_total,
            off_by_default: off.iter().map(|charge| charge.name.clone()).collect(),
            servers: servers
                .iter()
                .map(|(name, members)| Group::of(name, members, total))
                .collect(),
            cross_references: references::find(&self.tools),
            unknown_tools: self.unknown_tools.clone(),
            caveats: self.caveats.clone(),
            flaws: self.flaws.clone(),
            fingerprint: self.fingerprint(),
            tools,
            excluded,
        }
    }

    fn charge(&self, tool: &Tool, counter: Counter) -> Charge {
        let texts = &tool.texts;
        let attributed = !self.caveats.contains(&Caveat::GuidelinesUnattributed);
        Charge {
            name: tool.name.clone(),
            server: tool.server.clone(),
            added: tool.from_extension || tool.server.is_some(),
            state: tool.state,
            is_namespace: tool.is_namespace,
            declaration: Bytes::of(&texts.declaration_json()),
            snippet: texts.snippet.iter().map(|line| Bytes::of(line)).sum(),
            guidelines: attributed
                .then(|| texts.guidelines.iter().map(|line| Bytes::of(line)).sum()),
            instructions: texts.instructions.iter().map(|text| Bytes::of(text)).sum(),
            cost: texts.cost(counter),
            wire_bytes: tool.wire_bytes,
            loaded: tool.loaded.as_ref().map(|loaded| loaded.cost(counter)),
            parts: tool.full_texts().parts(counter),
        }
    }

    fn fingerprint(&self) -> u128 {
        let mut hasher = Xxh3::new();
        self.shared.iter().for_each(|text| hasher.update(text.as_bytes()));
        for tool in
            self.tools.iter().filter(|tool| matches!(tool.state, State::Declared | State::Deferred))
        {
            for texts in [&tool.texts].into_iter().chain(&tool.loaded) {
                hasher.update(texts.declaration_json().as_bytes());
                texts.lines().for_each(|line| hasher.update(line.as_bytes()));
            }
        }
        hasher.digest128()
    }
}

impl Texts {
    pub(crate) fn cost(&self, counter: Counter) -> Cost {
        counter.cost(self.lines().chain([self.declaration_json().as_str()]))
    }

    fn declaration_json(&self) -> String {
        self.declaration
            .as_ref()
            .map(|declaration| declaration.body.to_string())
            .unwrap_or_default()
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        self.snippet.iter().chain(&self.guidelines).chain(&self.instructions).map(String::as_str)
    }

    fn parts(&self, counter: Counter) -> Vec<Part> {
        let declared = self.declaration.iter().flat_map(|declaration| declaration.pieces());
        let snippet = self.snippet.iter().map(|line| ("snippet".into(), line.clone()));
        let guidelines = self.guidelines.iter().zip(1..);
        let guidelines =
            guidelines.map(|(line, number)| (format!("guideline {number}"), line.clone()));
        let instructions =
            self.instructions.iter().map(|text| ("instructions".into(), text.clone()));
        let pieces = declared.chain(snippet).chain(guidelines).chain(instructions);
        let part = |(place, text): (_, String)| {
            // A parameter comes in braces of its own, which would pass for a whole declaration.
            let inner = text.strip_prefix('{').and_then(|text| text.strip_suffix('}'));
            let tokens = counter.cost([inner.unwrap_or(&text)]).tokens;
            Part { place, bytes: Bytes::of(&text), tokens }
        };
        let mut parts: Vec<_> = pieces.map(part).collect();
        parts.sort_by_key(|part| Reverse((part.tokens, part.bytes)));
        parts
    }
}
