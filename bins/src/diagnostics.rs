//! What goes to standard error. It can quote logs and hosts, so it is made plain text first.

use std::fmt;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use report::text::plain_lines;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const DETAIL: Style = Style::new().dimmed();

/// Libraries whose own events would only be noise to our users.
const QUIET_LIBRARIES: [&str; 5] = ["rmcp", "hyper", "hyper_util", "reqwest", "h2"];

pub(crate) fn print_error(error: &anyhow::Error) {
    print(ERROR, "error", &error.to_string());
    for cause in error.chain().skip(1) {
        print(DETAIL, "  caused by", &cause.to_string());
    }
}

fn print(style: Style, label: &str, text: &str) {
    // With standard error gone there is nowhere left to complain.
    let _ = writeln!(anstream::stderr().lock(), "{style}{label}:{style:#} {}", plain_lines(text));
}

/// Shows warnings, and with each step of `verbosity` one more level of `tracing` events.
pub(crate) fn start(verbosity: u8) -> anyhow::Result<()> {
    let level = match verbosity {
        0 => Level::WARN,
        1 => Level::INFO,
        _ => Level::DEBUG,
    };
    let quiet = QUIET_LIBRARIES.map(|name| (name, None));
    let filter = Targets::new().with_default(level).with_targets::<_, Option<Level>>(quiet);
    Ok(tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(filter).with(Lines),
    )?)
}

/// Prints each event as `warning: message key=value`.
struct Lines;

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut words = Vec::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| match field.name() {
            "message" => words.insert(0, format!("{value:?}")),
            name => words.push(format!("{name}={value:?}")),
        });
        let (style, label) = match *event.metadata().level() {
            Level::ERROR => (ERROR, "error"),
            Level::WARN => (WARNING, "warning"),
            Level::INFO => (DETAIL, "note"),
            _ => (DETAIL, "debug"),
        };
        print(style, label, &words.join(" "));
    }
}
