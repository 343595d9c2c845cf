//! Charges each dollar of a coding agent's sessions to its cause.
//!
//! A tool's result is paid for when it arrives, and again by every later request that carries it.
//! [`of`] is the short way to that account: paths in, a [`Bill`] out, whose [`Part`]s add up to what
//! the providers' own counts come to at list prices.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # std::fs::write(folder.path().join("a.jsonl"), r#"{"type":"assistant","message":{"id":"m","model":"claude-sonnet-4-6","content":"Hi","usage":{"input_tokens":1000,"output_tokens":100}}}"#)?;
//! let bill = bill::of([&folder])?;
//! assert_eq!(bill.usd, bill::Usd::from_dollars(0.0045));
//! assert_eq!(bill.part(bill::Part::Prefix), bill::Usd::from_dollars(0.003));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The long way runs the [`BillFold`], perhaps beside other folds. A [`Billing`] of its records, with
//! your own [`Prices`] and a filter, then gives the [bill](Billing::bill), a bill for each
//! [group](Billing::grouped), what [each call and request](Billing::charges) cost, and how the
//! context [grew](Billing::curve).

mod bill;
mod billing;
mod charges;
mod context;
mod curve;
mod density;
mod estimate;
mod fold;
mod invoice;
mod lineage;
mod money;
mod outline;
mod part;
mod payment;
mod prices;
mod scripts;
mod spend;
mod tally;

use std::path::Path;

pub use bill::{Bill, CallFigures, CommandRow, MissRow, PartRow, ToolRow};
pub use billing::{Billing, GroupBill};
pub use charges::{CallCharge, Charges, RequestCharge};
pub use curve::CurvePoint;
pub use estimate::{DeclarationSize, Family};
pub use fold::{BillFold, BillRecords};
pub use invoice::{HourCache, Invoice, Miss, PaidCall, PaidRequest};
pub use money::Usd;
pub use outline::{Outline, SessionOutline};
pub use part::{MissCause, Part};
pub use prices::{Cost, ModelPrices, Price, PriceSource, Prices, PricesError, Rates};
pub use session_model::{Error, Grouping, Host, Millis, Tokens};
use session_model::{Filter, Logs};
pub use spend::Spend;

/// The bill of every log under `paths`, at the built-in prices.
pub fn of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Bill, Error> {
    let (corpus, records) = Logs::find(paths)?.read(BillFold::default)?;
    Ok(Billing::new(&corpus, records, &Prices::default(), &Filter::default()).bill())
}
