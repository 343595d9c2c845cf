//! Any bytes as a log, through every reader and every fold to both pages.
#![no_main]

use active_time::{Analysis, Clock, Grouping, Scope, Settings};
use bill::{BillFold, Billing, Prices};
use confusion::{Excerpts, Rules, Scorer, ToolUse};
use declaration_cost::{Ledger, LedgerFold};
use jiff::tz::TimeZone;
use report::render;
use report::tool_use::{Breakdown, Detail, View};
use session_model::{Corpus, Filter, Fold, Roles, read_events};

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    let (rules, settings, filter) = (Rules::default(), Settings::default(), Filter::default());
    let mut folds = (
        (Scorer::new(&rules), Excerpts::default()),
        (Clock::new(&settings), (BillFold::default(), LedgerFold::default())),
    );
    let file = read_events(log, &Roles::new(), |event| folds.observe(event));
    let ((calls, excerpts), (times, (sizes, ledger))) = folds.finish();
    let Ok(file) = file else { return };
    let corpus = Corpus::new(vec![file], Vec::new());

    let calls = ToolUse::new(&corpus, vec![calls], &rules, &filter);
    let prices = Prices::default();
    let billing = Billing::new(&corpus, vec![sizes], &prices, &filter);
    let _ = (billing.charges(), billing.curve());
    let ledger = Ledger::new(&billing, &[ledger], None);
    let page = View::Page { zone: TimeZone::UTC, excerpts: &[excerpts] };
    render::html(&Breakdown::new(&calls, &billing, Some(&ledger), &page).document(Detail::Full));
    if let Ok(analysis) = Analysis::new(&corpus, vec![times], &settings, Scope::default()) {
        let by_prompt = active_time::Figures::total_of(&analysis.rows(&Grouping::Prompt));
        assert_eq!(by_prompt.times, analysis.total().times);
        let times = report::time::Breakdown::new(&analysis, &Grouping::Session, 3);
        render::html(&times.for_page(&analysis).document(&TimeZone::UTC));
        analysis.requests().count();
    }
});
