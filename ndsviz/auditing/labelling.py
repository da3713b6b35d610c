"""Where the labels are, and what kind of rows carry them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Labelling:
    column: str
    positive: str | None = None
    beta: float = 1.0  # of these rows, if their negatives were sampled too
    like_training: bool = False  # they were sampled just as the training rows were
    by: tuple[str, ...] = ()  # the columns to look through; by default, all that can be segments
    true_rate: float | None = None  # if the rows were drawn by their outcome, the rate before that
    group: str | None = None  # the column of accounts, patients or events, whose rows are not independent
    weight: str | None = None  # how rarely each row was sampled, which adds no evidence
    count: str | None = None  # how many rows each line stands for, which does
    implicit_by: str | None = None  # a column in `by` that the user did not name: the only one of a data frame

    @property
    def sampled(self) -> bool:
        return self.like_training or self.beta != 1 or self.true_rate is not None
