//! Inputs that bring out the keys which the sample data does not.

use std::fs;
use std::path::Path;

use log_builder::{Answer, Call, Planted, Session};
use serde_json::json;
use session_model::Host;

use crate::samples::{ARMS, rewrite};

pub(crate) fn write(home: &Path) {
    write_logs(&home.join("logs"));

    let tool = json!({"name": "mcp__notes__open", "inputSchema": {"type": "object"}});
    fs::write(home.join("flawed.json"), json!({"tools": [tool, tool]}).to_string()).unwrap();

    let pairs = "scenario,run,path\none,a,testdata/pairs/a/gift-card.jsonl\n\
        one,b,testdata/pairs/b/gift-card.jsonl\nlone,a,testdata/pairs/a/empty-cart.jsonl\n";
    fs::write(home.join("pairs.csv"), pairs).unwrap();

    // One arm gets a tool that it never calls, and one run of each arm gets times.
    rewrite(&home.join("all/run.json"), |text| text.replace(r#","grep"]"#, r#","outline"]"#));
    for arm in ARMS {
        let trace = home.join(format!("all/runs/t1-{arm}/trace"));
        fs::remove_file(trace.join("session.jsonl")).unwrap();
        Planted::clean(Host::Pi).session.save(trace).unwrap();
    }
}

fn write_logs(folder: &Path) {
    let wastes = [
        Planted::unused_tools(Host::Claude, &["Workflow"], 400),
        Planted::large_results(Host::Claude, |n| Call::read(&format!("{n}.txt"))),
    ];
    for (index, planted) in wastes.iter().enumerate() {
        planted.session.save(folder.join(index.to_string())).unwrap();
    }

    // Longer answers take longer, and every fifth wait is five minutes.
    let mut slow = Session::new(Host::Claude, "slow");
    slow.model("slow").prompt("Go on.");
    for n in 1..=60 {
        let answer = Answer::calling([Call::shell("make")]).tokens([100, 1000, 100 * n]);
        let wait = if n % 5 == 0 { 300_000 } else { 1000 };
        slow.answer(answer.thinking("Hm.").after(wait).streaming(1000 * n));
    }
    // Its own total is too low, and its last line is torn.
    slow.line(json!({"type": "cost-state", "modelUsage": {"slow": {"inputTokens": 1}}}));
    let path = slow.save(folder).unwrap();
    rewrite(&path, |text| text + "{\"type\": \n");
}
