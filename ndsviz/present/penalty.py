"""Whether downsampling changes the best C, in words."""

from ndsviz.studies.penalty_search import GRID, Search
from ndsviz.words import amount, listing


def search_finding(search: Search, measure: str = "log-loss") -> str:
    def values(places: list[int]) -> str:
        return listing(f"{GRID[at]:g}" for at in places)

    best, common = search.best("natural", measure), search.common("natural", measure)
    if len(best) < 2:
        return f"With one ratio there is nothing to compare. Its best C: {values(next(iter(best.values()), []))}."
    if len(common) == len(GRID):
        return "No. At these ratios the folds cannot tell one C from another."
    if common:
        return f"No. C = {values(common)} {'is' if len(common) == 1 else 'are'} among the best at every ratio tried."
    each = "; ".join(f"{values(places)} at ratio {amount(ratio)}" for ratio, places in best.items())
    return f"Yes. The best C is {each}."
