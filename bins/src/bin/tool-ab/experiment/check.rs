//! `tool-ab check`.

use std::collections::BTreeMap;

use ::report::text::{counted, listed, shorten};
use ::report::{Cell, Column, Document, Priority, Table};
use ab_harness::analysis::too_few_tasks;
use ab_harness::runner::{Check, Difference, Forecast, RunSettings, check};
use declaration_cost::State;
use serde::Serialize;
use toolgauge::{Exit, Output};

use super::{Selection, interrupt, progress};

const EXAMPLES: &str = "\
Examples:
  tool-ab check
  tool-ab check --models anthropic/claude-sonnet-5-5 --tasks locate";

/// Prove each task's checker, and show what each arm really declares. Costs nothing
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Forecast the cost of this many repeats
    #[arg(long, value_name = "N", default_value_t = RunSettings::default().repeat)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: u32,

    /// On Harbor, the tasks or arms to check at once
    #[arg(long, value_name = "N", default_value_t = RunSettings::default().concurrency)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=256))]
    concurrency: u32,
}

pub(super) fn run(args: &Args, output: &Output) -> anyhow::Result<Exit> {
    let (experiment, interrupt) = (args.selection.experiment(output)?, interrupt()?);
    crate::spare::task_sources(&experiment, None, output)?;
    let settings = args.selection.over(RunSettings {
        repeat: args.repeat,
        concurrency: args.concurrency,
        ..RunSettings::default()
    });
    show(&progress::while_checking(|| check(&experiment, &settings, &interrupt))?, output)
}

pub(super) fn show(check: &Check, output: &Output) -> anyhow::Result<Exit> {
    #[derive(Serialize)]
    struct Results<'a> {
        passed: bool,
        #[serde(flatten)]
        check: &'a Check,
        too_few_tasks: Vec<String>,
    }

    let thin = too_few_tasks(check.tasks.iter().map(|proof| &*proof.set));
    let too_few_tasks = thin.into_iter().map(|thin| thin.set).collect();
    output.emit(&Results { passed: check.passed(), check, too_few_tasks }, || document(check))?;
    Ok(if check.passed() { Exit::Success } else { Exit::GateTripped })
}

/// What to know before money is spent, a sentence each.
pub(super) fn warnings(check: &Check) -> Vec<String> {
    let thin = too_few_tasks(check.tasks.iter().map(|proof| &*proof.set));
    let mut warnings: Vec<_> = thin.iter().map(ToString::to_string).collect();
    warnings.extend(check.warnings.iter().map(ToString::to_string));
    let mut named: BTreeMap<_, std::collections::BTreeSet<_>> = BTreeMap::new();
    for capture in &check.arms {
        for reference in capture.declarations.cross_references.iter().filter(|text| text.dangling) {
            named.entry(&capture.arm).or_default().extend(&reference.excluded_names);
        }
    }
    warnings.extend(named.into_iter().map(|(arm, tools)| {
        format!("Arm {arm} excludes {}, which its other tools still name.", listed(tools))
    }));
    warnings
}

/// What the runs will cost, and what that rests on.
pub(super) fn forecast_sentence(forecast: Option<Forecast>) -> String {
    let Some(forecast) = forecast else {
        return "A forecast of the cost needs --models, and a price or earlier results for each."
            .into();
    };
    let earlier = format!("going by {}", counted(forecast.earlier_runs, "earlier run"));
    let assumption = format!(
        "{} cached requests a run, each with the arm's real prefix, {} more tokens of context and {} of output",
        Forecast::ASSUMED_REQUESTS,
        Cell::Tokens(Forecast::ASSUMED_GROWTH),
        Cell::Tokens(Forecast::ASSUMED_OUTPUT),
    );
    let basis = match forecast.assumed_runs {
        0 => earlier,
        all if all == forecast.runs => format!("assuming {assumption}"),
        some => format!("{earlier}, and for {some} of them assuming {assumption}"),
    };
    let (runs, likely) = (counted(forecast.runs, "run"), Cell::Money(forecast.likely.dollars()));
    format!("{runs} should cost about {likely} ({}), {basis}.", progress::range(forecast))
}

fn document(check: &Check) -> Document {
    let mut document = Document::new("Experiment check");
    let engine = check.engine.as_ref().map(|engine| format!(" · {engine}")).unwrap_or_default();
    document.subtitle(format!("{} {}{engine}", check.host.name, check.host.version));
    match check.problems.len() {
        0 => document
            .finding("The experiment is ready to run.")
            .finding(forecast_sentence(check.forecast)),
        count => {
            document.finding(format!("The experiment cannot run: {}.", counted(count, "problem")))
        }
    };
    for problem in &check.problems {
        match problem.to_string().split_once('\n') {
            // A host's own error text keeps its lines.
            Some((first, rest)) => document.finding(first).verbatim(rest),
            None => document.finding(problem.to_string()),
        };
    }
    for warning in warnings(check) {
        document.warning(warning);
    }
    document.heading("Arms").main_table(arms(check));
    document.heading("How the arms differ");
    for difference in &check.differences {
        let model = difference.model.as_ref().map(|model| format!(", with {model}"));
        let (a, b) = (&difference.a.arm, &difference.b.arm);
        document.subheading(format!("{a} (+) against {b} (-){}", model.unwrap_or_default()));
        document.verbatim(lines_of(difference).join("\n"));
    }
    document.heading("Text that names an excluded tool").table(dangling(check));
    document.heading("Tasks").table(tasks(check));
    document
}

fn arms(check: &Check) -> Table {
    let has_models = check.arms.iter().any(|capture| capture.model.is_some());
    let mut table = Table::new([
        Column::new("arm").essential(),
        Column::new("model").priority(if has_models { Priority::High } else { Priority::DataOnly }),
        Column::new("bytes").define("The system prompt and tool declarations of every request."),
        Column::new("~tokens").key("tokens_estimate").define("Their characters / 4."),
        Column::new("vs first")
            .key("tokens_against_first_arm")
            .define("~tokens, less the first arm's."),
        Column::new("deferred")
            .priority(Priority::Low)
            .define("Tools that the model must load first."),
        Column::new("declared tools").essential(),
    ]);
    for capture in &check.arms {
        let cost = capture.declarations.default_total;
        let first = check.arms.iter().find(|first| first.model == capture.model).unwrap_or(capture);
        let more = cost.tokens_estimate.0 as i64
            - first.declarations.default_total.tokens_estimate.0 as i64;
        table.row([
            Cell::from(&*capture.arm),
            capture.model.as_deref().into(),
            Cell::Count(cost.bytes.0),
            Cell::Count(cost.tokens_estimate.0),
            Cell::Change(more),
            capture.tools(State::Deferred).count().into(),
            capture.tools(State::Declared).collect::<Vec<_>>().join(", ").into(),
        ]);
    }
    table
}

fn lines_of(difference: &Difference) -> Vec<String> {
    /// JSON has the rest.
    const MOST_SHOWN: usize = 12;
    let mut all = Vec::new();
    for (sign, side) in [('+', &difference.a), ('-', &difference.b)] {
        let tools = Some(side.tools.join(", ")).filter(|tools| !tools.is_empty());
        let programs =
            side.programs.iter().map(|(name, file)| format!("{name} is {}", file.display()));
        let kinds: [(_, Vec<_>); 4] = [
            ("tools", tools.into_iter().collect()),
            ("program", programs.collect()),
            ("file", side.files.iter().map(|file| file.display().to_string()).collect()),
            ("request", side.lines.iter().map(|line| shorten(line, 200)).collect()),
        ];
        for (kind, items) in kinds {
            all.extend(items.iter().take(MOST_SHOWN).map(|item| format!("{sign} {kind}: {item}")));
            if items.len() > MOST_SHOWN {
                all.push(format!("{sign} and {} more", items.len() - MOST_SHOWN));
            }
        }
    }
    if !difference.changed_tools.is_empty() {
        all.push(format!("~ declared differently: {}", difference.changed_tools.join(", ")));
    }
    if all.is_empty() {
        all.push("Nothing shows in the first request.".into());
    }
    all
}

fn dangling(check: &Check) -> Table {
    let mut table = Table::new(["arm", "tool", "where", "names", "text"].map(Column::new));
    let mut shown = std::collections::BTreeSet::new();
    for capture in &check.arms {
        for text in capture.declarations.cross_references.iter().filter(|text| text.dangling) {
            let row = [
                &*capture.arm,
                &text.tool,
                &text.place,
                &text.excluded_names.join(", "),
                &shorten(&text.text, 200),
            ];
            if shown.insert(row.map(str::to_owned)) {
                table.row(row.map(Cell::from));
            }
        }
    }
    table
}

fn tasks(check: &Check) -> Table {
    let mut table = Table::new([
        Column::new("set").essential(),
        Column::new("tasks"),
        Column::new("fail untouched")
            .define("Checkers that refuse the starting tree, as they should."),
        Column::new("pass solved")
            .define("Checkers that accept the task's solution, as they should."),
    ]);
    let mut sets: BTreeMap<&str, [u64; 3]> = BTreeMap::new();
    for proof in &check.tasks {
        let marks = [Some(true), proof.fails_untouched, proof.passes_solution];
        let counts = sets.entry(&proof.set).or_default().iter_mut();
        counts.zip(marks).for_each(|(count, mark)| *count += u64::from(mark == Some(true)));
    }
    for (set, counts) in sets {
        table.row([Cell::from(set)].into_iter().chain(counts.map(Cell::Count)));
    }
    table
}
