//! Writes the sample logs again: `cargo run --example samples -- testdata`.

use std::path::{Path, PathBuf};

use log_builder::{Answer, Call, HOSTS, START, Session, generated};
use session_model::{Bytes, Host, Timestamp};

/// Each scenario's seconds of waiting and of testing, in run a and in run b.
const SCENARIOS: [(&str, [(u64, u64); 2]); 10] = [
    ("empty-cart", [(41, 12), (47, 13)]),
    ("coupon-expiry", [(55, 14), (46, 14)]),
    ("tax-rounding", [(48, 15), (52, 13)]),
    ("guest-checkout", [(52, 16), (124, 15)]),
    ("stock-warning", [(60, 12), (53, 13)]),
    ("order-history", [(57, 17), (62, 15)]),
    ("refund-partial", [(71, 14), (49, 45)]),
    ("address-book", [(50, 13), (58, 14)]),
    ("gift-card", [(66, 16), (60, 18)]),
    ("invoice-pdf", [(59, 15), (63, 15)]),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("give the folder to write to")?);
    for host in HOSTS {
        for seed in [2, 4] {
            let seed = seed + 10 * host as u64;
            generated(host, seed, Bytes(50_000)).save(folder.join("sessions").join(host.id()))?;
        }
    }
    Ok(write_pairs(&folder.join("pairs"))?)
}

fn write_pairs(folder: &Path) -> std::io::Result<()> {
    for (order, (name, runs)) in (0..).zip(SCENARIOS) {
        for (hours, (label, (waiting, testing))) in (0..).zip(["a", "b"].into_iter().zip(runs)) {
            let start = Timestamp::from_unix_millis(START + order * 300_000 + hours * 7_200_000);
            let mut session = Session::starting(Host::Claude, name, "/work/shop", start);
            let answer = |answer: Answer| {
                answer.after(waiting * 250).streaming(3000).tokens([400, 20_000, 210])
            };
            session.prompt(&format!("/green {name}"));
            session.answer(answer(Answer::calling([Call::read("src/cart.ts")])));
            session.answer(answer(Answer::calling([Call::edit("src/cart.ts", "fixed")])));
            session
                .answer(answer(Answer::calling([Call::shell("npm test").taking(testing * 1000)])));
            session.answer(answer(Answer::saying("The test passes.")));
            session.pause(500).prompt("/refactor").answer(Answer::saying("Nothing to tidy."));
            session.save(folder.join(label))?;
        }
    }
    Ok(())
}
