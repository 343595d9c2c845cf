"""Holds Harbor's trials open for tool-ab, which says what to do in their environments.

It reads one request a line, and writes one reply a line, in any order. When its input ends or it
gets SIGTERM, it stops every host and every environment before it leaves.
"""

import asyncio
import contextlib
import fcntl
import importlib.metadata
import json
import os
import signal
import sys
from typing import Any, TextIO, override

from harbor.agents.installed.base import BaseInstalledAgent
from harbor.agents.installed.node_install import nvm_node_install_snippet
from harbor.agents.oracle import OracleAgent
from harbor.environments.base import BaseEnvironment
from harbor.environments.factory import EnvironmentFactory
from harbor.models.agent.context import AgentContext
from harbor.models.trial.config import EnvironmentConfig, TrialConfig
from harbor.models.trial.result import TrialResult
from harbor.trial.trial import Trial

LONGEST_REQUEST = 64 << 20
FAREWELL_SECONDS = 30


class OpenTrial:
    """A trial that waits in its agent's setup, and again in its agent's run."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.arrivals: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self.departures = asyncio.Semaphore(0)
        self.farewell: dict[str, str] | None = None
        self.life = asyncio.create_task(self.live(config))

    async def live(self, config: dict[str, Any]) -> TrialResult:
        self.trial = await Trial.create(TrialConfig.model_validate(config))
        return await self.trial.run()

    async def pause(self, **news: str) -> None:
        self.arrivals.put_nowait(news)
        await self.departures.acquire()

    async def arrive(self) -> dict[str, Any]:
        arrival = asyncio.create_task(self.arrivals.get())
        await asyncio.wait([arrival, self.life], return_when=asyncio.FIRST_COMPLETED)
        if arrival.cancel():
            return {"ending": self.life.result().model_dump(mode="json", exclude={"config"})}
        return arrival.result()

    async def advance(self) -> dict[str, Any]:
        self.departures.release()
        return await self.arrive()

    async def exec(self, seconds: int, **request: Any) -> str | None:
        """Gives what the command printed, or None if it ran out of time."""
        # Back ends differ in how they report their own limit, so it comes later.
        command = self.trial.agent_environment.exec(timeout_sec=seconds + 30, **request)
        try:
            async with asyncio.timeout(seconds) as limit:
                result = await command
        except TimeoutError:
            if limit.expired():
                return None
            raise
        return f"{result.stdout or ''}{result.stderr or ''}"

    async def upload(self, path: str) -> None:
        await self.trial.agent_environment.upload_file(path, path)

    async def download(self, path: str) -> None:
        await self.trial.agent_environment.download_file(path, path)

    async def node_installer(self) -> str:
        assert isinstance(self.trial.agent, Hosted)
        await self.trial.agent.ensure_system_dependencies(self.trial.agent_environment, ("curl",))
        return nvm_node_install_snippet()

    async def solve(self) -> None:
        paths = self.trial.paths
        oracle = OracleAgent(paths.agent_dir, self.trial.task.task_dir, paths)
        await oracle.run("", self.trial.agent_environment, AgentContext())

    async def set_farewell(self, farewell: dict[str, str] | None) -> None:
        self.farewell = farewell

    async def close(self) -> None:
        if self.farewell:
            # The host's logs tell a later session what it spent.
            command, logs = self.farewell["command"], self.farewell["logs"]
            with contextlib.suppress(Exception):
                async with asyncio.timeout(FAREWELL_SECONDS):
                    await self.trial.agent_environment.exec(command)
                    await self.trial.agent_environment.download_dir(logs, logs)
        if not self.life.cancelling():
            self.life.cancel()
        await asyncio.gather(self.life, return_exceptions=True)


TRIALS: dict[str, OpenTrial] = {}


class Hosted(BaseInstalledAgent):
    """The agent that Harbor sees. All that it does is to leave the environment to tool-ab."""

    @staticmethod
    @override
    def name() -> str:
        return "toolgauge"

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        await TRIALS[self.logs_dir.parent.name].pause()

    @override
    async def setup(self, environment: BaseEnvironment) -> None:
        await self.install(environment)

    @override
    async def run(
        self, instruction: str, environment: BaseEnvironment, context: AgentContext
    ) -> None:
        await TRIALS[self.logs_dir.parent.name].pause(instruction=instruction)


def begin(environment: dict[str, Any], lock: str | None) -> str:
    """Waits for an earlier driver of the same results, and checks the back end."""
    if lock:
        fcntl.flock(os.open(lock, os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX)
    if unknown := environment.keys() - EnvironmentConfig.model_fields.keys():
        raise ValueError(f"[harbor.environment] has the unknown key `{min(unknown)}`")
    config = EnvironmentConfig.model_validate(environment)
    EnvironmentFactory.run_preflight(config.type, config.import_path, config.kwargs)
    return importlib.metadata.version("harbor")


async def carry_out(do: str, trial: str = "", **arguments: Any) -> Any:
    if do == "begin":
        return begin(**arguments)
    if do == "open":
        TRIALS[trial] = OpenTrial(**arguments)
        return await TRIALS[trial].arrive()
    result = await getattr(TRIALS[trial], do)(**arguments)
    if do == "close":
        del TRIALS[trial]
    return result


async def answer(line: bytes, replies: TextIO) -> None:
    request = json.loads(line)
    reply = {"id": request.pop("id")}
    try:
        reply["value"] = await carry_out(**request)
    except SystemExit as refusal:
        reply["error"] = str(refusal)
    except Exception as error:  # noqa: BLE001 - a back end may raise anything
        reply["error"] = f"{type(error).__name__}: {error}"
    with contextlib.suppress(BrokenPipeError):
        print(json.dumps(reply), file=replies, flush=True)


async def serve(requests: TextIO, replies: TextIO) -> None:
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(LONGEST_REQUEST)
    pipe, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), requests)
    loop.add_signal_handler(signal.SIGTERM, pipe.close)
    answers = set()
    while (line := await reader.readline()).endswith(b"\n"):
        answers.add(task := asyncio.create_task(answer(line, replies)))
        task.add_done_callback(answers.discard)
    if TRIALS:
        await asyncio.gather(*(trial.close() for trial in TRIALS.values()))
        # An environment that was already stopping goes on with that in a task of its own.
        if others := asyncio.all_tasks() - answers - {asyncio.current_task()}:
            await asyncio.wait(others, timeout=FAREWELL_SECONDS)


if __name__ == "__main__":
    # Nothing that Harbor prints or starts may touch the two pipes.
    pipes = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # For an environment of the user's own, beside the experiment file.
    sys.path.append(os.getcwd())
    asyncio.run(serve(*pipes))
