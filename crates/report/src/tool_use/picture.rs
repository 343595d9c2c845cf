//! The bill as bars that open from part to tool to command.

use bill::{Bill, Outline, Part, PartRow, ToolRow};

use super::bill::{meaning, reason, words};
use super::palette::{Measure, ink};
use crate::chart::{Branch, Ink, Tree};
use crate::text::counted;

/// A branch shows this many parts, and sums the others.
const PARTS_NAMED: usize = 12;
/// A smaller share of a branch is what rounding left.
const SLIVER: f64 = 1e-4;

pub(super) fn of(bill: &Bill, outline: &Outline<'_>) -> Tree {
    let measure = Measure::of(bill);
    let size = |part: &PartRow| measure.size(part.usd, part.input_tokens);
    let is_of_calls = |part: &&PartRow| matches!(part.name, Part::Arguments | Part::Results);
    let several_hosts = bill.tools.windows(2).any(|pair| pair[0].host != pair[1].host);

    let calls = bill.parts.iter().filter(is_of_calls).map(size).sum();
    let calls = Branch::new("tool calls", "their arguments and results", calls);
    let tools = bill.tools.iter().map(|row| tool(row, outline, measure, several_hosts));
    let mut branches = vec![(Ink::Blue, divided(calls, tools, "other tools"))];
    for part in bill.parts.iter().filter(|part| !is_of_calls(part)) {
        let causes = bill.misses.iter().filter(|_| part.name == Part::CacheMisses).map(|miss| {
            Branch::new(
                words(miss.name.id()),
                reason(miss.name),
                measure.size(miss.usd, miss.tokens),
            )
        });
        let whole = Branch::new(words(part.name.id()), meaning(part.name), size(part));
        branches.push((ink(part.name), divided(whole, causes, "other causes")));
    }
    branches.retain(|(_, branch)| branch.value > 0.0);
    branches.sort_by(|a, b| b.1.value.total_cmp(&a.1.value));
    let caption = format!(
        "{}The parts add up to the bill. Open a part with an arrow to see what it is made of.",
        measure.preface()
    );
    Tree { caption, unit: measure.unit(), branches }
}

fn tool(row: &ToolRow, outline: &Outline<'_>, measure: Measure, with_host: bool) -> Branch {
    let own = outline.commands.range((row.host, &*row.name, "")..);
    let own = own.take_while(|((host, tool, _), _)| (*host, *tool) == (row.host, &*row.name));
    let commands = own.map(|(&(.., command), &(calls, spend))| {
        Branch::new(command, counted(calls, "call"), measure.size(Some(spend.usd), spend.tokens))
    });
    let host = if with_host { format!("{}, ", row.host) } else { String::new() };
    let size = measure.size(row.figures.usd, row.figures.carried_tokens);
    let whole = Branch::new(&row.name, host + &counted(row.figures.calls, "call"), size);
    divided(whole, commands, "the rest")
}

/// `whole`, opening to the largest of `parts` and then to the `rest` of it.
fn divided(whole: Branch, parts: impl Iterator<Item = Branch>, rest: &str) -> Branch {
    let mut parts: Vec<_> = parts.filter(|part| part.value > 0.0).collect();
    parts.sort_by(|a, b| b.value.total_cmp(&a.value));
    let unnamed =
        if parts.len() > PARTS_NAMED + 1 { parts.split_off(PARTS_NAMED).len() } else { 0 };
    let left = whole.value - parts.iter().map(|part| part.value).sum::<f64>();
    if !parts.is_empty() && left > whole.value * SLIVER {
        let detail = if unnamed > 0 { format!("{unnamed} more") } else { String::new() };
        parts.push(Branch::new(rest, detail, left));
    }
    Branch { parts, ..whole }
}
