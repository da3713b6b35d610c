"""The coefficients that can be quoted, as a table of odds ratios and as CSV."""

import math

import numpy as np

from ndsviz.engine.metrics import Z95
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.present.document import Section
from ndsviz.studies.coefficients import KEYS, Coefficients, Fit
from ndsviz.words import amount, listing, plural, quoted

TITLE = "Odds ratios that you can quote"
_MOST = 40  # rows of the table


def interval(estimate: float, error: float) -> str:
    """With as many decimals as it takes to tell the ends apart.

    >>> interval(0.647, 0.05), interval(0.00021, 0.00002)
    ('1.91 (1.73 to 2.11)', '1.000210 (1.000171 to 1.000249)')
    """
    ratio, low, high = np.exp(np.clip(estimate + Z95 * error * np.array([0, -1, 1]), -700, 700))
    if not 1e-6 < low <= high < 1e6:
        return f"{ratio:.3g} ({low:.3g} to {high:.3g})"
    decimals = min(max(2, 1 - math.floor(math.log10(max(min(high - low, low), 1e-15)))), 14)
    return f"{ratio:,.{decimals}f} ({low:,.{decimals}f} to {high:,.{decimals}f})"


def section(result: Coefficients) -> Section:
    if (fit := result.fits.get(1)) is None:
        return Section(TITLE, warnings=[result.problems[1]])
    clearest = 1 + np.argsort(-np.abs(fit.estimates["prior"] / fit.errors["prior"])[1:], kind="stable")[:_MOST]
    table = [_row(fit, at) for at in [*sorted(clearest), 0]]
    sampled = f"β = {fit.beta:.3g} is undone" if fit.beta != 1 else "With none dropped, the two have the same estimates"
    lead = (
        f"Each is the factor on the odds for one unit more of its column, from an unpenalised logistic fit to "
        f"{'' if fit.one_sided else 'all '}{plural(fit.rows, 'row')}. {sampled}."
    )
    return Section(
        TITLE,
        lead,
        table=table,
        warnings=[*_disagreement(fit), *_separated(fit)],
        notes=[" ".join(_notes(result, fit))],
    )


def _row(fit: Fit, at: int) -> dict[str, str]:
    """A column whose one unit has next to no effect, or a vast one, is given per a power of ten."""
    name, reach = (
        fit.names[at - 1] if at else "Odds with every column at 0",
        abs(fit.estimates["prior"][at]) + fit.errors["prior"][at],
    )
    step = 10.0 ** -math.ceil(math.log10(reach)) if at and not 1e-5 < reach < 30 else 1
    name += f", per {step:,.12g}" * (step != 1)
    return {"Column": name} | {
        f"{STRATEGIES[key].title} (95% interval)": interval(step * fit.estimates[key][at], step * fit.errors[key][at])
        for key in KEYS
    }


def left_out(result: Coefficients) -> list[str]:
    """Why some ratio, or some feature at a ratio, has no coefficient."""
    reasons = {ratio: " ".join([*_separated(fit), *_redundant(fit)]) for ratio, fit in result.fits.items()}
    by_reason: dict[str, list[str]] = {}
    for ratio, reason in sorted((reasons | result.problems).items()):
        by_reason.setdefault(reason, []).append(amount(ratio))
    return [f"At ratio {listing(ratios)}: {reason}" for reason, ratios in by_reason.items() if reason]


def _disagreement(fit: Fit) -> list[str]:
    """Only reweighting gives the population's own slopes if the model has the wrong shape."""
    apart = np.abs(fit.estimates["prior"] - fit.estimates["reweight"]) > 3 * fit.errors["reweight"]
    names = listing(quoted(name) for name, differs in zip(fit.names, apart[1:], strict=True) if differs)
    return [f"The two disagree on {names}, which is a sign of a model of the wrong shape. Quote reweighting."] * bool(
        names
    )


def _redundant(fit: Fit) -> list[str]:
    return [f"Left out, as other columns determine them: {listing(map(quoted, fit.redundant))}."] * bool(fit.redundant)


def _separated(fit: Fit) -> list[str]:
    if not fit.one_sided:
        return []
    condition = ", at least among the rows that the others leave" if len(fit.one_sided) > 1 else ""
    return [
        f"Separation: {listing(map(quoted, fit.one_sided))} {'each ' * (len(fit.one_sided) > 1)}came with one outcome "
        f"only{condition}, and so there is no finite odds ratio. Those rows are left out."
    ]


def _notes(result: Coefficients, fit: Fit) -> list[str]:
    notes = ["Reweighting's intervals also hold if the model has the wrong shape."]
    if result.has_copied_rows:
        notes = [f"The intervals count a row and its copies once, which leaves {fit.groups:,} distinct rows."]
    elif fit.groups:
        notes = [f"The intervals allow for the {fit.groups:,} groups."]
    if result.baselines:
        against = listing(f"{quoted(column)} against {quoted(level)}" for column, level in result.baselines)
        notes.append(f"Categories are set against their commonest level: {against}.")
    if result.dates:
        notes.append("A date's unit is a day, and its 0 is 1 January 1970.")
    notes += _redundant(fit)
    if len(fit.names) > _MOST:
        notes.append(f"These are the {_MOST} clearest of {len(fit.names):,}; the CSV and the JSON have all.")
    return notes


def csv(result: Coefficients) -> str:
    import pandas as pd

    table = pd.DataFrame(result.records(), columns=["ratio", "strategy", "feature", "estimate", "standard_error"])
    # A spreadsheet would take a user's column name for a formula.
    table["feature"] = table.feature.str.replace(r"^(?=[=+\-@\t\r])", "'", regex=True)
    for name, side in {"odds_ratio": 0, "low": -1, "high": 1}.items():
        table[name] = np.exp((table.estimate + side * Z95 * table.standard_error).astype(float).clip(upper=700))
    return table.to_csv(index=False)
