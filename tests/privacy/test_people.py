"""The person screen."""

import pytest

from ndsviz.data.people import is_person_column
from ndsviz.files.dataframes import column_of

LEVELS = column_of(["a", "b", "c"])


@pytest.mark.parametrize(
    "name",
    ["name", "Full Name", "lastName", "surname", "name_first", "USERNAME", "customerid", "CRMCustomerID", "email",
     "E-mail address", "billing_account_no", "Name of patient", "agent_name", "owner2", "session",
     "sales_rep", "loan_officer", "assigned_to", "driver_name", "customers"],
)  # fmt: skip
def test_person_headers_match(name):
    assert is_person_column(name, LEVELS)


@pytest.mark.parametrize(
    "name",
    ["ball_possession", "ballPossession", "abuser", "reagent", "customer_type", "product_name", "VisitorType",
     "Type of customer", "email_domain", "user_agent", "calls_per_agent", "num_customers", "filename", ""],
)  # fmt: skip
def test_ordinary_headers_do_not_match(name):
    assert not is_person_column(name, LEVELS)


@pytest.mark.parametrize("values", [[0, 1], ["Yes", "No"], [True, False]])
def test_boolean_column_does_not_match(values):
    assert not is_person_column("is_member", column_of(values))


@pytest.mark.parametrize("address", ["z@example.org", "Agent 17 <z@example.org>"])
def test_one_address_matches_in_a_short_column_only(address):
    assert is_person_column("contact", column_of([*map(str, range(18)), address]))
    assert not is_person_column("contact", column_of([*map(str, range(200)), address]))
