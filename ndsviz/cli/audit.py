"""`ndsviz audit`: scores against their labels. It exits with 1 if they have a fault."""

from argparse import ArgumentParser, Namespace

from ndsviz.auditing.result import AuditResult
from ndsviz.auditing.study import Audit
from ndsviz.auditing.wording import how_to_apply
from ndsviz.cli import scoring, shared
from ndsviz.errors import Problem
from ndsviz.present.sql import format_labelled_queries
from ndsviz.studies.decisions import Stakes


def declare(parser: ArgumentParser) -> None:
    scoring.declare(parser, needs_labels=True)
    shared.add_result_options(parser)
    parser.add_argument("--code", action="store_true", help="Also print the recommended repair as Python and SQL.")
    shared.add_options(parser, "costs, for the decision figures", Stakes)
    shared.add_hints(parser)


def execute(arguments: Namespace) -> int:
    if arguments.code and arguments.json:
        raise Problem("--code would have no effect with --json. Give only one of them.")
    recipe, labelling = scoring.stated(arguments)[0], scoring.labelling(arguments)
    costs = shared.given(arguments, Stakes)
    assert labelling
    frame = shared.read(arguments.file, arguments)
    audit = Audit.of(frame, scoring.completed(arguments, frame, recipe), labelling)
    name = "standard input" if arguments.file == shared.STANDARD else arguments.file.name
    file = (name, frame) if arguments.output or arguments.code else None
    del frame
    result = AuditResult(audit, Stakes(**costs) if costs else None, file=file, report=bool(file))
    apply = how_to_apply(result.strategy)
    hint = apply and f"To apply it, run ndsviz correct with the same flags, and {apply}."
    paragraphs = [shared.wrapped(filter(None, [result.decision, hint]))]
    if arguments.code:
        queries = dict(result.code)
        paragraphs.append(queries.pop("Python"))
        paragraphs += format_labelled_queries(queries)
    shared.deliver(result, arguments, arguments.file, "\n\n".join(filter(None, paragraphs)))
    return 1 if result.faults else 0
