//! Measures what each tool's declaration adds to a model request.
//!
//! An [`Inventory`] holds the text that a request spends on tools, sorted by whose it is. It
//! comes from a saved request, `tools/list` reply or session log ([`Inventory::read`]), from a real
//! host (`Inventory::capture`, feature `live`), or from MCP servers alone (`Inventory::list`,
//! feature `mcp`). [`Inventory::measure`] turns it into a [`Measurement`]: a [`Charge`] for each
//! tool, the shared rest, and the [`CrossReference`]s between tools. [`Baseline::compare`] says
//! what changed since an earlier one. A [`Gate`] limits size, and a [`GrowthGate`] growth.
//!
//! Over session logs, a [`LedgerFold`] feeds a [`Ledger`], which puts each tool's cost beside its
//! use.
//!
//! ```
//! use declaration_cost::Inventory;
//! use session_model::Bytes;
//!
//! let reply = r#"{"tools": [
//!     {"name": "list", "description": "Lists notes.", "inputSchema": {"type": "object"}},
//!     {"name": "open", "description": "Opens a note from list.", "inputSchema": {"type": "object"}}
//! ]}"#;
//! let mut inventory = Inventory::read(reply.as_bytes())?;
//! inventory.exclude(&["list".into()]);
//! let measurement = inventory.measure();
//!
//! assert_eq!(measurement.default_total.bytes, Bytes(86));
//! assert!(measurement.cross_references[0].dangling);
//! # Ok::<(), declaration_cost::Error>(())
//! ```

mod baseline;
mod charging;
mod cost;
mod declaration;
mod error;
mod flaw;
mod gate;
mod input;
mod instructions;
mod inventory;
mod ledger;
#[cfg(feature = "live")]
mod live;
#[cfg(feature = "mcp")]
mod mcp;
mod measurement;
mod prompt;
mod recorded;
mod references;
mod request;
mod saved;
mod selection;
#[cfg(feature = "tokenizer")]
mod tokenizer;
mod tool_list;

pub use baseline::{Baseline, Change, ChangeKind, Comparison, Figure, Shift, Size};
pub use bill::Family;
pub use cost::{Cost, InputPrice};
pub use error::Error;
pub use flaw::{Flaw, FlawKind};
pub use gate::{Gate, GrowthGate, GrowthLimit};
pub use inventory::{Caveat, Inventory, Origin, Source, State};
pub use ledger::{Coverage, Entry, Ledger, LedgerFold, LedgerRecords};
pub use measurement::{Charge, Group, Measurement, Part};
pub use references::CrossReference;
pub use selection::{Selection, common_name};
#[cfg(feature = "tokenizer")]
pub use tokenizer::o200k;
