//! Numbers as locales write them.

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decimal {
    Point,
    Comma,
}

/// What a cell is worth with either decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Readings {
    pub(crate) point: Option<f64>,
    pub(crate) comma: Option<f64>,
}

impl Readings {
    pub(crate) fn of(cell: &str) -> Self {
        Self { point: read(cell, '.', ','), comma: read(cell, ',', '.') }
    }
}

/// Writes `value` so that it has one reading: 1.234 becomes `1.2340`.
pub(crate) fn unambiguous(value: f64) -> String {
    let text = value.to_string();
    let Readings { point, comma } = Readings::of(&text);
    if comma.is_none() || comma == point { text } else { text + "0" }
}

/// Which decimal marks some cells prove to be in use.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Evidence {
    point: bool,
    comma: bool,
}

impl Evidence {
    pub(crate) fn observe(&mut self, cell: &str) {
        if cell.contains(['.', ',']) {
            let Readings { point, comma } = Readings::of(cell);
            self.point |= point.is_some() && comma.is_none();
            self.comma |= comma.is_some() && point.is_none();
        }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { point: self.point || other.point, comma: self.comma || other.comma }
    }

    pub(crate) fn is_empty(self) -> bool {
        !self.point && !self.comma
    }

    /// The one mark in use, if there is exactly one.
    pub(crate) fn decimal(self) -> Option<Decimal> {
        (self.point != self.comma).then_some(if self.point {
            Decimal::Point
        } else {
            Decimal::Comma
        })
    }
}

fn read(cell: &str, decimal: char, thousands: char) -> Option<f64> {
    let (cell, divisor) = cell.strip_suffix('%').map_or((cell, 1.0), |cell| (cell, 100.0));
    let (cell, sign) = cell.strip_prefix(['-', '−']).map_or((cell, 1.0), |cell| (cell, -1.0));
    let cell = cell.strip_prefix('+').unwrap_or(cell).trim_matches('$').trim();
    let (mantissa, exponent) = cell.split_once(['e', 'E']).unwrap_or((cell, "0"));
    let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));

    let groups: Vec<_> = whole.split([thousands, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let is_grouped_well = match groups.as_slice() {
        [first, rest @ ..] if !rest.is_empty() => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && rest.iter().all(|group| group.len() == 3)
        }
        _ => true,
    };
    let whole = groups.concat();
    let is_digits = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    let value: f64 = format!("{whole}.{fraction}e{exponent}").parse().ok()?;
    (is_grouped_well && is_digits && value.is_finite()).then_some(sign * value / divisor)
}
