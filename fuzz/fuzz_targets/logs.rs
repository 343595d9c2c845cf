//! Any bytes as a log, through every reader and every fold.
#![no_main]

use active_time::{Analysis, Clock, Grouping, Scope, Settings};
use bill::{BillFold, Billing, Prices};
use confusion::{Excerpts, Rules, Scorer, ToolUse};
use declaration_cost::{Ledger, LedgerFold};
use session_model::{Corpus, Filter, Fold, Roles, read_events};

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    let (rules, settings, filter) = (Rules::default(), Settings::default(), Filter::default());
    let mut folds = (
        (Scorer::new(&rules), Excerpts::default()),
        (Clock::new(&settings), (BillFold::default(), LedgerFold::default())),
    );
    let file = read_events(log, &Roles::new(), |event| folds.observe(event));
    let ((calls, _), (times, (sizes, ledger))) = folds.finish();
    let Ok(file) = file else { return };
    let corpus = Corpus::new(vec![file], Vec::new());

    ToolUse::new(&corpus, vec![calls], &rules, &filter).summary();
    let prices = Prices::default();
    let billing = Billing::new(&corpus, vec![sizes], &prices, &filter);
    let _ = (billing.bill(), billing.charges(), billing.curve());
    Ledger::new(&billing, &[ledger], None);
    if let Ok(analysis) = Analysis::new(&corpus, vec![times], &settings, Scope::default()) {
        let by_prompt = active_time::Figures::total_of(&analysis.rows(&Grouping::Prompt));
        assert_eq!(by_prompt.times, analysis.total().times);
        let _ = (analysis.gaps(3), analysis.lanes(), analysis.tools(), analysis.requests().count());
    }
});
