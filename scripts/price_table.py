#!/usr/bin/env python3
"""Writes the built-in price table, crates/bill/src/prices/table.rs.

    pip install --requirement scripts/requirements.txt
    just prices

The figures are from Pydantic's genai-prices, which dates them. Pi's list of models adds those
that genai-prices lacks. Both are under the MIT licence.
"""

import argparse
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path
from typing import Any

from genai_prices import types as genai
from genai_prices.data import providers

TABLE = Path(__file__).parent.parent / "crates/bill/src/prices/table.rs"

# Each maker's id in genai-prices and in Pi, and how its own models' names start.
MAKERS = [
    ("anthropic", "anthropic", "claude-"),
    ("openai", "openai", r"gpt-|o\d|codex-"),
    ("google", "google", "gemini-"),
    ("x-ai", "xai", "grok-"),
    ("deepseek", "deepseek", "deepseek-"),
    ("moonshotai", "moonshotai", "kimi-"),
    ("zai", "zai", "glm-"),
    ("minimax", "minimax", "minimax-"),
    ("meta", "meta", "muse-"),
    ("mistral", "mistral", "(code|dev|magi)stral|mistral-(large|medium|small|5)"),
]
# No coding agent talks to these, or their maker sells no access to them.
LEFT_OUT = re.compile(
    "audio|banana|embed|image|live|ocr|omni|realtime|robotics|search-|transcribe|tts|vision|voice"
    r"|gpt-oss|gpt-3-5|-ft-|:"
)
# In the order of `Tariff::new`.
GENAI_RATES = [
    "input_mtok",
    "output_mtok",
    "cache_read_mtok",
    "cache_write_mtok",
    "cache_write_1h_mtok",
]
PI_RATES = ["input", "output", "cacheRead", "cacheWrite"]
SERVICES = {
    "Fast": {"speed": "fast"},
    "Priority": {"service_tier": "priority"},
    "Flex": {"service_tier": "flex"},
    "Batch": {"processing": "batch"},
}
# Makers round a halved price, such as 0.125 to 0.13.
ROUNDING = Decimal("0.05")


@dataclass
class Period:
    """The rates from one date on, by the size of context above which they hold."""

    tiers: dict[int, list[Decimal]]
    thousand_searches: Decimal | None = None
    start: int = 0
    minutes: tuple[int, int] | None = None


@dataclass
class Listing:
    """One model's prices."""

    periods: list[Period]
    services: dict[str, Decimal] = field(default_factory=dict)
    regional: Decimal = Decimal(1)


def plain(name: str) -> str:
    """Spells a name as `ModelName` does."""
    return re.sub("[.@]", "-", name.lower())


def undated(name: str) -> str:
    return re.sub(r"-20\d\d(\d{4}|-\d\d-\d\d)$", "", name)


def filled(rates: list[Decimal | None]) -> list[Decimal]:
    """Cached tokens with no rate pay as input, and hour-long writes as other writes."""
    uncached, output, read, write, hour_write = rates
    if not uncached or not output:
        raise ValueError("a model with no price")
    return [uncached, output, read or uncached, write or uncached, hour_write or write or uncached]


def rate(prices: genai.ModelPrice, key: str, context: int = 0) -> Decimal | None:
    price = getattr(prices, key)
    if isinstance(price, genai.TieredPrices):
        return [price.base, *(tier.price for tier in price.tiers if context > tier.start)][-1]
    return None if price is None else Decimal(price)


def genai_periods(model: genai.ModelInfo) -> Iterator[Period]:
    dated = (
        model.prices
        if isinstance(model.prices, list)
        else [genai.ConditionalPrice(prices=model.prices)]
    )
    start = 0
    for entry in dated:
        prices, when, minutes = entry.prices, entry.constraint, None
        if isinstance(when, genai.StartDateConstraint):
            start = (when.start_date - date(1970, 1, 1)).days
        elif when:
            # Peak hours belong to the dated price that they follow.
            minutes = (minute(when.start_time), minute(when.end_time))
        tiered = [
            price
            for key in GENAI_RATES
            if isinstance(price := getattr(prices, key), genai.TieredPrices)
        ]
        sizes = sorted({0, *(tier.start for price in tiered for tier in price.tiers)})
        tiers = {
            size: filled([rate(prices, key, size + 1) for key in GENAI_RATES]) for size in sizes
        }
        yield Period(tiers, rate(prices, "web_searches_kcount"), start, minutes)


def minute(of_day: time) -> int:
    return of_day.hour * 60 + of_day.minute


def genai_services(model: genai.ModelInfo, today: datetime) -> Iterator[tuple[str, Decimal]]:
    """Each level of service that multiplies all rates alike.

    The source dates a level from when it began to list it, so the factor is taken for all dates.
    """
    standard = model.get_prices(today)
    for service, context in SERVICES.items():
        served = model.get_prices(today, context)
        pairs = [(rate(served, key), rate(standard, key)) for key in GENAI_RATES]
        factor, *others = [ours / usual for ours, usual in pairs if ours and usual]
        if factor != 1 and all(abs(other / factor - 1) <= ROUNDING for other in others):
            yield service, round(factor, 4)


def spelled_out(clause: genai.MatchLogic) -> Iterator[str]:
    """The whole names in a rule. Its patterns are left out: they also match other models."""
    match clause:
        case genai.ClauseOr(or_=clauses):
            for each in clauses:
                yield from spelled_out(each)
        case genai.ClauseEquals(equals=name) | genai.ClauseStartsWith(starts_with=name):
            if not re.search(r"[-.@]$|-20\d\d$|/", name):
                yield name


def from_genai(maker: str, today: datetime) -> Iterator[tuple[list[str], Listing]]:
    for model in models_of(maker):
        standard = model.get_prices(today)
        if (
            rate(standard, "input_mtok")
            and rate(standard, "output_mtok")
            and not LEFT_OUT.search(plain(model.id))
        ):
            listing = Listing(list(genai_periods(model)), dict(genai_services(model, today)))
            yield [model.id, *spelled_out(model.match)], listing


def models_of(provider: str) -> list[genai.ModelInfo]:
    return next(each.models for each in providers if each.id == provider)


def from_pi(file: Path) -> Iterator[tuple[list[str], Listing]]:
    def rates(cost: dict[str, Any]) -> list[Decimal]:
        listed = [Decimal(cost[key]) for key in PI_RATES]
        return filled([*listed, 2 * listed[0] if file.stem == "anthropic" else None])

    for models in json.loads(file.read_text(), parse_float=Decimal).values():
        for key, model in models.items():
            cost = model["cost"]
            # A subscription lists zeros, which are no price.
            if key.startswith("chat:") and cost["input"] and cost["output"]:
                long = {tier["inputTokensAbove"]: rates(tier) for tier in cost.get("tiers", [])}
                yield [model["id"]], Listing([Period({0: rates(cost), **long})])


def markups(
    provider: str, pattern: str, table: dict[str, Listing]
) -> Iterator[tuple[Listing, Decimal]]:
    """What a reseller's forms of models multiply their price by. `pattern` captures the model."""
    for model in models_of(provider):
        found = re.fullmatch(pattern, model.id)
        if found and (listing := table.get(undated(plain(found[1])))):
            price = rate(model.get_prices(datetime.max.replace(tzinfo=UTC)), "input_mtok")
            if price:
                yield listing, price / listing.periods[-1].tiers[0][0]


def is_new(name: str, listing: Listing, table: dict[str, Listing]) -> bool:
    """A dated name needs a row only if its undated form has other rates."""
    base = table.get(undated(name))
    return name not in table and (not base or base.periods[-1].tiers != listing.periods[-1].tiers)


def gather(pi_data: Path, today: datetime) -> dict[str, Listing]:
    table: dict[str, Listing] = {}
    for genai_id, pi_id, own in MAKERS:
        for names, listing in [*from_genai(genai_id, today), *from_pi(pi_data / f"{pi_id}.json")]:
            for name in map(plain, names):
                if (
                    re.match(own, name)
                    and not LEFT_OUT.search(name)
                    and is_new(name, listing, table)
                ):
                    table[name] = listing
    for listing, factor in markups("aws", r"regional\.anthropic\.(.*?)(-v\d)?(:\d)?", table):
        listing.regional = factor
    # Only OpenRouter's list still has the fast mode of older models.
    for listing, factor in markups("openrouter", "anthropic/(.*)-fast", table):
        listing.services.setdefault("Fast", factor)
    return table


def number(value: Decimal) -> str:
    text = f"{value.normalize():f}"
    return text if "." in text else f"{text}.0"


def period_source(period: Period) -> str:
    tiers = ", ".join(
        f"tier({size}, [{', '.join(map(number, rates))}])" for size, rates in period.tiers.items()
    )
    source = f"since({period.start}, &[{tiers}])"
    if period.thousand_searches:
        source += f".searches({number(period.thousand_searches)})"
    if period.minutes:
        source += f".between{period.minutes}"
    return source


def listing_source(listing: Listing) -> str:
    source = f"listing(&[{', '.join(map(period_source, listing.periods))}])"
    if listing.services:
        factors = ", ".join(
            f"({service}, {number(factor)})" for service, factor in listing.services.items()
        )
        source += f".services(&[{factors}])"
    if listing.regional != 1:
        source += f".regional({number(listing.regional)})"
    return source


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("pi", type=Path, help="the folder of the package @earendil-works/pi-ai")
    pi = parser.parse_args().pi
    pi_data = pi / "dist/providers/data"
    pi_version = json.loads((pi / "package.json").read_text())["version"]
    generated = json.loads((pi_data / ".manifest.json").read_text())["generatedAt"]
    today = datetime.fromisoformat(generated).astimezone(UTC)

    first_names: dict[int, str] = {}
    listings, aliases = [], []
    table = gather(pi_data, today)
    for name, listing in table.items():
        first_names.setdefault(id(listing), name)
    for name, listing in sorted(table.items()):
        if (first := first_names[id(listing)]) == name:
            listings.append(f'    ("{name}", {listing_source(listing)}),\n')
        else:
            aliases.append(f'    ("{name}", "{first}"),\n')

    TABLE.write_text(f"""\
//! The makers' list prices. Written by `scripts/price_table.py`: do not edit.
//!
//! The figures are from two packages under the MIT licence:
//! - genai-prices {version("genai-prices")} (copyright Pydantic Services Inc.);
//! - @earendil-works/pi-ai {pi_version} (copyright Mario Zechner).

use session_model::Service::{{Batch, Fast, Flex, Priority}};

use super::listing::{{Listing, listing, since, tier}};

pub(super) const DATE: &str = "{today.date()}";

/// In order of name.
#[rustfmt::skip]
pub(super) static LISTINGS: &[(&str, Listing)] = &[
{"".join(listings)}];

/// Other names for the same prices, in order.
#[rustfmt::skip]
pub(super) static ALIASES: &[(&str, &str)] = &[
{"".join(aliases)}];
""")


if __name__ == "__main__":
    main()
