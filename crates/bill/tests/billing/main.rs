//! Bills of small sessions, worked by hand, and what holds of any session.
#![cfg(test)]

mod causes;
mod misses;
mod properties;

use bill::{Bill, BillFold, Billing, Part, Prices, Usd};
use log_builder::{Answer, Call, Session};
use session_model::{Filter, Host, Logs};

/// A token costs 10 new, 1 from the cache, and 100 written by the model, in millionths of a dollar.
const PRICES: &str = r#"[prices]
model-a = { input = 10, cache_read = 1, output = 100 }
model-b = { input = 10, cache_read = 1, output = 100 }
"#;

fn billed<T>(logs: &[&str], filter: &Filter, read: impl FnOnce(&Billing<'_>) -> T) -> T {
    let folder = log_builder::folder(logs).unwrap();
    let (corpus, records) = Logs::find([&folder]).unwrap().read(BillFold::default).unwrap();
    read(&Billing::new(&corpus, records, &PRICES.parse::<Prices>().unwrap(), filter))
}

fn bill_of(session: &Session) -> Bill {
    billed(&[session.text()], &Filter::default(), |billing| billing.bill())
}

fn millionths(usd: Option<Usd>) -> u64 {
    (usd.unwrap().dollars() * 1e6).round() as u64
}

/// A part's cost in millionths of a dollar, and its input tokens.
fn part(bill: &Bill, part: Part) -> (u64, u64) {
    let row = bill.parts.iter().find(|row| row.name == part).unwrap();
    (millionths(row.usd), row.input_tokens.0)
}

/// A call of 20 tokens from a context of 1000, with a result of about 400.
fn one_call(host: Host) -> Session {
    let mut session = Session::new(host, "s");
    let call = Call::shell("cd src && git log -3").giving(&"word ".repeat(320));
    session.prompt("").answer(Answer::calling([call]).tokens([1000, 0, 20]));
    session
}

fn says(tokens: [u64; 3]) -> Answer {
    Answer::saying("Done.").tokens(tokens)
}
