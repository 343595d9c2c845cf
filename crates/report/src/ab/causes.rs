//! Where a gap in cost came from, and whether what is under test was called.

use ab_harness::analysis::{Analysis, Line, Verdicts};

use super::names::Names;
use crate::text::{counted, listed, shorten};
use crate::{Cell, Column, Document, Table, Unit};

const MOST_ROWS: usize = 12;
/// A part is named as a cause if its gap is at least this share of the widest.
const TELLING_SHARE: f64 = 0.25;

pub(super) fn add(document: &mut Document, verdicts: &Verdicts) {
    let causes = &verdicts.causes;
    if let Some(sentence) = sentence(verdicts) {
        document.paragraph(sentence);
    }
    let by_part = "Dollars per run, as in tool-cost's bill. `other` is what a run was charged \
                   beyond what its trace shows.";
    let mut parts =
        table(Column::new("cost by part").define(by_part), &causes.parts, Unit::Money, words);
    if causes.parts.len() > 1 {
        let [a, b] = totals(&causes.parts);
        parts.total(cells("all".into(), a, b, Unit::Money));
    }
    let by_tool =
        "Dollars per run for its arguments and results, over all requests that carried them.";
    let by_kind = "Per run. Each kind has its own price, so equal input can cost unequal sums.";
    document
        .table(parts)
        .table(table(
            Column::new("tokens by kind").define(by_kind),
            &causes.tokens,
            Unit::Tokens,
            words,
        ))
        .table(table(
            Column::new("cost by tool").define(by_tool),
            &causes.tools,
            Unit::Money,
            str::to_owned,
        ));
    let calls = Column::new("calls by tool").define("Per run, those of scripts included.");
    let programs =
        Column::new("commands by program").define("Shell commands that name it, per run.");
    document.table(table(calls, &causes.calls, Unit::Number, str::to_owned)).table(table(
        programs,
        &causes.programs,
        Unit::Number,
        str::to_owned,
    ));
    if (1..verdicts.paired_runs).contains(&causes.billed_runs) {
        let runs = counted(verdicts.paired_runs, "run");
        document.note(format!("These costs cover only {} of the {runs}.", causes.billed_runs));
    }
}

/// Warns of each arm that never called what sets it apart.
pub(super) fn add_warnings(document: &mut Document, analysis: &Analysis) {
    let names = Names::of(analysis);
    for verdicts in &analysis.comparisons {
        let of_pair = || {
            analysis.comparisons.iter().filter(|it| (&it.a, &it.b) == (&verdicts.a, &verdicts.b))
        };
        for unused in &verdicts.causes.never_called {
            let is_everywhere = of_pair().all(|it| it.causes.never_called.contains(unused));
            let place = match is_everywhere {
                true if of_pair().next() != Some(verdicts) => continue,
                true => String::new(),
                false => format!(" with {}", names.group(&verdicts.set, &verdicts.model)),
            };
            let rival = if unused.arm == verdicts.a { &verdicts.b } else { &verdicts.a };
            let why = match analysis.rehearsal {
                true => "The rehearsal's script does not know how to call them.",
                false => "So no gap between the two comes from using them.",
            };
            document.warning(format!(
                "Never called{place}: the tools that set {} apart from {rival} ({}). {why}",
                unused.arm,
                shorten(&listed(&unused.tools), 200),
            ));
        }
    }
}

/// `ARM: TOOL TOOL; …`, for a CSV.
pub(super) fn never_called(verdicts: &Verdicts) -> String {
    let arms = verdicts.causes.never_called.iter();
    arms.map(|it| format!("{}: {}", it.arm, it.tools.join(" "))).collect::<Vec<_>>().join("; ")
}

fn sentence(verdicts: &Verdicts) -> Option<String> {
    let parts = &verdicts.causes.parts;
    let ([a, b], widest) = (totals(parts), parts.first()?.gap().abs());
    let telling = parts.iter().take(3).filter(|it| it.gap().abs() >= TELLING_SHARE * widest);
    let telling =
        telling.map(|it| format!("{} ({})", words(&it.name), signed(it.gap(), Unit::Money)));
    (!is_nil(a - b)).then(|| {
        let (gap, way) = (Cell::Money((a - b).abs()), if a > b { "more" } else { "less" });
        format!(
            "In these runs, {} cost {gap} {way} per run. The bills differ most in {}.",
            verdicts.a,
            listed(telling)
        )
    })
}

fn totals(lines: &[Line]) -> [f64; 2] {
    lines.iter().fold([0.0; 2], |[a, b], line| [a + line.a, b + line.b])
}

fn table(first: Column, lines: &[Line], unit: Unit, name: fn(&str) -> String) -> Table {
    let figures = ["A", "B", "A - B"].map(Column::new);
    let mut table = Table::new([first].into_iter().chain(figures).map(Column::essential));
    for line in lines {
        table.row(cells(name(&line.name), line.a, line.b, unit));
    }
    table.cap(MOST_ROWS);
    table
}

fn cells(name: String, a: f64, b: f64, unit: Unit) -> [Cell; 4] {
    [
        name.into(),
        unit.cell(a),
        unit.cell(b),
        Cell::Worded { text: signed(a - b, unit), value: a - b },
    ]
}

fn signed(gap: f64, unit: Unit) -> String {
    match is_nil(gap) {
        true => "0".into(),
        false => format!("{}{}", if gap < 0.0 { '-' } else { '+' }, unit.cell(gap.abs())),
    }
}

/// What is left of the sums' rounding is no gap.
fn is_nil(gap: f64) -> bool {
    gap.abs() < 1e-8
}

fn words(id: &str) -> String {
    id.replace('_', " ")
}
