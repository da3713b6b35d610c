"""Real level names for the user's own programs. Shared files must not use this module."""

from collections.abc import Iterable

from ndsviz.data.encoding import format_level_feature, make_names_unique
from ndsviz.data.table import Table
from ndsviz.studies.setup import Setup


def get_real_feature_names(setup: Setup, feature_names: Iterable[str]) -> tuple[str, ...]:
    """Return `feature_names` with each pseudonym replaced by its level."""
    table = setup.table
    if not isinstance(table, Table):
        return tuple(feature_names)
    real_names = {}
    for name in table.pseudonymized_features:
        for pseudonym, level in table.privacy.get_pseudonyms(name).items():
            real_names[format_level_feature(name, pseudonym)] = format_level_feature(name, level)
    return make_names_unique(real_names.get(feature_name, feature_name) for feature_name in feature_names)
