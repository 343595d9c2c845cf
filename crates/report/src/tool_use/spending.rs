//! Charts of the bill over time and across groups.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use bill::{Bill, Outline, Part, Spend};
use session_model::{Grouping, Host};

use super::calendar;
use super::groups::Group;
use super::palette::{LAYERS, Measure};
use crate::chart::{Bars, Chart, Ink, Plot, Series};

const GROUPS_DRAWN: usize = 12;

/// A column for each period of the outline, divided by host.
pub(super) fn by_host(bill: &Bill, outline: &Outline<'_>, by: &Grouping) -> Chart {
    let measure = Measure::of(bill);
    let size = |spend: Spend| measure.size(Some(spend.usd), spend.tokens);
    let mut totals: BTreeMap<Host, Spend> = BTreeMap::new();
    outline
        .periods
        .iter()
        .for_each(|(&(_, host), &spend)| *totals.entry(host).or_default() += spend);
    let mut hosts: Vec<_> = totals.keys().copied().collect();
    hosts.sort_by_key(|host| Reverse(totals[host]));
    let mut series: Vec<_> =
        hosts.iter().zip(Ink::ALL).map(|(host, ink)| Series::new(host.to_string(), ink)).collect();
    if let Some(last) = series.last_mut().filter(|_| hosts.len() > Ink::ALL.len()) {
        last.name = "other hosts".into();
    }

    let (mut columns, mut undated) = (HashMap::new(), 0.0);
    for (&(period, host), &spend) in &outline.periods {
        let place = hosts.iter().take(series.len() - 1).take_while(|&&other| other != host).count();
        match period.name() {
            Some(name) => {
                columns.entry(name).or_insert_with(|| vec![0.0; series.len()])[place] += size(spend)
            }
            None => undated += size(spend),
        }
    }
    let axis = calendar::axis(by, columns.keys().map(String::as_str));
    let mut caption = caption(measure, by, &axis);
    if undated > 0.0 {
        caption +=
            &format!(" Requests with no time are left out: {}.", measure.unit().cell(undated));
    }
    let rows = axis.into_iter().map(|name| (columns.remove(&name).unwrap_or_default(), name));
    let rows = rows.map(|(sizes, name)| (name, sizes)).collect();
    let bars = Bars { unit: measure.unit(), series, rows, normalized: false };
    Chart::new("bill-by-host", format!("By {} and host", by.id()), caption, Plot::Columns(bars))
}

/// A bar for each group, divided by part. Periods stand side by side.
pub(super) fn by_part(bill: &Bill, kind: &str, by: &Grouping, groups: &[&Group]) -> Chart {
    let measure = Measure::of(bill);
    let rest: &[Part] = &[Part::Inherited, Part::Unexplained, Part::Side, Part::Fees];
    let [prefix, results, arguments, thinking, text, _] = LAYERS;
    let layers = [
        results,
        arguments,
        ("cache misses", Ink::Red, &[Part::CacheMisses]),
        thinking,
        text,
        ("prefix and the rest", Ink::Grey, &[prefix.2, rest].concat()),
    ];
    let sizes = |group: &Group| {
        let size = |parts: &[Part]| {
            let own = group.bill.parts.iter().filter(|part| parts.contains(&part.name));
            own.map(|part| measure.size(part.usd, part.input_tokens)).sum()
        };
        layers.iter().map(|(.., parts)| size(parts)).collect::<Vec<f64>>()
    };
    let series = layers.map(|(name, ink, _)| Series::new(name, ink)).to_vec();
    let bars = |rows| Bars { unit: measure.unit(), series, rows, normalized: false };
    let title = format!("Each {kind}, by part");
    if !by.is_in_time() {
        let rows =
            groups.iter().take(GROUPS_DRAWN).map(|group| (group.label(kind, by), sizes(group)));
        let which = if groups.len() > GROUPS_DRAWN {
            format!("These are the {GROUPS_DRAWN} dearest.")
        } else {
            String::new()
        };
        let caption = format!("{}{which}", measure.preface());
        return Chart::new("groups", title, caption, Plot::Bars(bars(rows.collect()))).page_only();
    }
    let named: HashMap<_, _> =
        groups.iter().filter_map(|&it| Some((it.name.as_deref()?, it))).collect();
    let axis = calendar::axis(by, named.keys().copied());
    let rows = axis
        .iter()
        .map(|name| (name.clone(), named.get(&**name).map(|it| sizes(it)).unwrap_or_default()));
    Chart::new("groups", title, caption(measure, by, &axis), Plot::Columns(bars(rows.collect())))
}

fn caption(measure: Measure, by: &Grouping, axis: &[String]) -> String {
    let monday =
        if matches!(by, Grouping::Week(_)) { " A week is named for its Monday." } else { "" };
    format!(
        "{}The requests of each {}.{monday}{}",
        measure.preface(),
        by.id(),
        calendar::caveat(by, axis)
    )
}
