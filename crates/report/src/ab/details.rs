//! Errors by tool and edits by source.

use ab_harness::analysis::{Analysis, InArm, ToolErrors};

use super::names::Names;
use crate::text::listed;
use crate::{Cell, Column, Document, Priority, Table};

pub(super) fn add_errors(document: &mut Document, analysis: &Analysis, names: &Names<'_>) {
    for tools in analysis.details.errors_by_tool.chunk_by(|a, b| a.model == b.model) {
        document.subheading(names.model(&tools[0].model));
        let table = errors(tools);
        if table.is_empty() {
            document.paragraph("No call failed.");
        }
        document.table(table);
    }
}

fn errors(tools: &[InArm<ToolErrors>]) -> Table {
    let mut table = Table::new([
        Column::new("arm").essential(),
        Column::new("tool")
            .essential()
            .define("Only tools with errors are listed. Nested calls were made by a script."),
        Column::new("calls").priority(Priority::High).define("Its calls in all of the arm's runs."),
        Column::new("errors").essential().define("Results that the host marked as failed."),
        Column::new("faults")
            .priority(Priority::High)
            .define("Errors where the tool or its use was at fault: no red test, and no refusal."),
        Column::new("rejected")
            .priority(Priority::Low)
            .define("Errors refused before the tool ran."),
        Column::new("commonest messages")
            .essential()
            .define("With how often each came, and its kind. Faults come first."),
    ]);
    for tool in tools.iter().filter(|tool| tool.errors > 0) {
        let messages: Vec<_> = tool
            .messages
            .iter()
            .map(|it| format!("{}× {}: {}", it.count, it.kind.id(), it.message))
            .collect();
        table.row([
            Cell::text(&tool.arm),
            Cell::text(format_args!("{}{}", tool.tool, if tool.nested { " (nested)" } else { "" })),
            tool.calls.into(),
            tool.errors.into(),
            tool.faults.into(),
            tool.rejected.into(),
            messages.join("; ").into(),
        ]);
    }
    table
}

pub(super) fn add_edits(document: &mut Document, analysis: &Analysis, names: &Names<'_>) {
    let rows = &analysis.details.edits_by_source;
    let has_anchors = rows.iter().any(|row| !row.anchors.is_empty());
    let mut table = Table::new([
        Column::new("model").essential(),
        Column::new("arm").essential(),
        Column::new("edits").essential().define("Calls of an edit tool, failed ones included."),
        Column::new("after a read").priority(Priority::High).define("The model had read the file."),
        Column::new("search only")
            .priority(Priority::High)
            .define("It had not, but a search tool's result had named it."),
        Column::new("shell only")
            .priority(Priority::High)
            .define("Only a shell command or its output had named it."),
        Column::new("unseen")
            .define("None of these, as where the prompt names the file or the model wrote it."),
        Column::new("anchor first shown by")
            .priority(if has_anchors { Priority::High } else { Priority::DataOnly })
            .define(
                "For edits by a LINE:HASH anchor, the tool whose result first had that anchor.",
            ),
    ]);
    for row in rows {
        let counts = [row.edits, row.after_read, row.after_search, row.after_shell, row.unseen];
        let anchors = listed(row.anchors.iter().map(|(tool, count)| format!("{tool} {count}")));
        let names = [names.model(&row.model), &row.arm].map(Cell::from);
        table.row(names.into_iter().chain(counts.map(Cell::Count)).chain([anchors.into()]));
    }
    document.table(table);
}
