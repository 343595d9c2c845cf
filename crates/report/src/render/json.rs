use serde::Serialize;

use crate::Error;
use crate::text::is_hazard;

/// The version of every JSON document's layout. Keys may be added without raising it.
const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Envelope<'a, T> {
    schema: u32,
    #[serde(flatten)]
    results: &'a T,
}

/// `results`, which must serialize as an object, with `"schema": 1` as its first key.
pub fn json(results: &impl Serialize) -> Result<String, Error> {
    let json = serde_json::to_string_pretty(&Envelope { schema: SCHEMA, results })? + "\n";
    // JSON lets these stand raw inside strings, where they would still reach a terminal.
    let is_raw_hazard = |c| c != '\n' && is_hazard(c);
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if is_raw_hazard(c) {
            safe.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            safe.push(c);
        }
    }
    Ok(safe)
}
