"""Thirty visitors on one server, each with a seed of their own, and its memory after a thousand settings.

A visitor here speaks Streamlit's own protocol, as thirty browsers would not fit on the server's two cores.
"""

import asyncio
import random
import tempfile
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np
import orjson
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from benchmarks.browser import Server, chromium, new_page, served, use_table
from benchmarks.measuring import peak_megabytes, write_table
from ndsviz import Settings
from ndsviz.errors import Problem, attempt
from ndsviz.options import options_of
from ndsviz.present import screen
from ndsviz.present.pages import overview
from ndsviz.studies import experiment

VISITORS, SECONDS, PAUSE = 30, 120, 5


class Answer(NamedTuple):
    settings: dict[str, Any]
    seconds: float
    finding: str
    errors: int  # that its visitor has seen so far


class Visitor:
    """Like the browser, it asks for frames made ahead until there are no more, and may move before a page is done."""

    def __init__(self, socket: Any) -> None:
        self.socket, self.query, self.courier, self.errors = socket, "", "", 0

    async def move(self, settings: dict[str, Any], page: str = "", whole: bool = True) -> Answer:
        """Until the whole page is done, or only its first screen."""
        self.query, started, began = urlencode(settings), time.perf_counter(), False
        await self._rerun(page=page)
        while True:
            message, delivery = await self._next()
            began |= message.HasField("new_session") and not message.metadata.run.fragment_ids
            frames = [each for each in delivery.get("frames", {}).values() if each.get("complete")]
            if began and ((_finished(message) and not message.metadata.run.fragment_ids) or (frames and not whole)):
                finding = frames[0].get("answer", "") if frames else ""
                return Answer(settings, time.perf_counter() - started, finding, self.errors)

    async def rest(self, until: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(until - time.perf_counter()):
                while True:
                    if _finished((await self._next())[0]) and self.courier:
                        await self._rerun(fragment=self.courier)

    async def _rerun(self, page: str = "", fragment: str = "") -> None:
        request = BackMsg()
        request.rerun_script.query_string, request.rerun_script.page_name = self.query, page
        request.rerun_script.fragment_id = fragment
        await self.socket.send(request.SerializeToString())

    async def _next(self) -> tuple[ForwardMsg, dict[str, Any]]:
        message = ForwardMsg.FromString(await asyncio.wait_for(self.socket.recv(), 180))
        self.errors += message.delta.new_element.HasField("exception")
        component = message.delta.new_element.bidi_component
        delivery = orjson.loads(component.json) if component.component_name == "ndsviz_delivery" else {}
        if delivery and message.delta.fragment_id:
            self.courier = message.delta.fragment_id if delivery["more"] else ""
        return message, delivery


def _finished(message: ForwardMsg) -> bool:
    return message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN


@asynccontextmanager
async def _session(server: Server) -> AsyncIterator[Visitor]:
    async with connect(server.url.replace("http", "ws") + "/_stcore/stream", max_size=None, proxy=None) as socket:
        yield Visitor(socket)


async def _student(server: Server, number: int) -> list[Answer]:
    chance, answers, started = random.Random(number), [], time.perf_counter()
    settings: dict[str, Any] = {"data": "gaussian", "seed": number}
    offset = chance.uniform(0, PAUSE)
    async with _session(server) as visitor:
        for move in range(SECONDS // PAUSE):
            await visitor.rest(started + offset + move * PAUSE)
            name = chance.choice(["prevalence", "ratio", "positive_weight", "strategy"])
            option = options_of(Settings)[name]
            settings = settings | {name: chance.choice(list(option.choices() if option.choices else option.stops))}
            answers.append(await visitor.move(settings, whole=False))
    return answers


async def _hog(server: Server) -> None:
    """One heavy sweep after another."""
    async with _session(server) as visitor:
        for seed in range(100):
            await visitor.move({"rows": 1_000_000, "seed": seed, "repeats": 20}, "drift")


async def _lesson(server: Server, heavy: bool) -> list[Answer]:
    hog = asyncio.create_task(_hog(server)) if heavy else None
    answers = await asyncio.gather(*(_student(server, number) for number in range(VISITORS)))
    if hog:
        hog.cancel()
    return [each for student in answers for each in student]


async def _wander(server: Server) -> list[float]:
    chance, sizes = random.Random(0), []
    async with _session(server) as visitor:
        for count in range(1, 1001):
            data = chance.choice(["gaussian", "gaussian", "clicks", "risk", "interaction"])
            rows = 1_000_000 if count % 50 == 0 and data == "gaussian" else chance.choice([10_000, 100_000])
            await visitor.move({"data": data, "rows": rows, "seed": count, "ratio": chance.choice([2, 10, 50])})
            if count % 250 == 0:
                sizes.append(psutil.Process(server.pid).memory_info().rss / 2**20)
    return sizes


def _alone(answer: Answer) -> bool:
    result = attempt(experiment.run, settings := Settings.of(**answer.settings))
    if isinstance(result, Problem):
        return answer.finding == screen.problem(overview.PAGE.slots, result)["answer"]
    return answer.finding == overview.finding(settings, result)


def run() -> Iterator[Sequence[str]]:
    yield "Load", "Result"
    for heavy in (False, True):
        with served() as server, tempfile.TemporaryDirectory() as folder:
            with chromium() as browser:  # someone's upload is on the server when the class starts
                page = new_page(browser)
                page.goto(server.url + "/data")
                use_table(page, write_table(Path(folder, "table.csv"), 5_000))
            answers = asyncio.run(_lesson(server, heavy))
            peak = peak_megabytes(server.pid)
        median, slow = np.quantile([each.seconds for each in answers], [0.5, 0.95])
        yield (
            f"{VISITORS} visitors" + ", and one who runs 1,000,000-row sweeps" * heavy,
            f"{len(answers)} moves: median {median:.2f} s, 95% within {slow:.2f} s; "
            f"{sum(each.errors > 0 for each in answers)} after an error; "
            f"{sum(not _alone(each) for each in answers)} findings unlike those computed alone; peak {peak:,.0f} MB",
        )
    with served() as server:
        sizes = ", ".join(f"{each:,.0f}" for each in asyncio.run(_wander(server)))
        yield (
            "After 250, 500, 750 and 1,000 different settings",
            f"{sizes} MB; peak {peak_megabytes(server.pid):,.0f} MB",
        )
