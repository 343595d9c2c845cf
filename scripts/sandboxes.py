"""Environments for Harbor that need no engine, for the tests and the benchmarks."""

import asyncio
import base64
import json
import os
import re
import resource
import shutil
import signal
import time
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from pathlib import Path
from typing import Any, override

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities

SYSTEM = ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64"]


def installation(program: Path) -> Path:
    """The folder that holds a program with its packages or its libraries."""
    real = program.resolve()
    packages = [folder for folder in real.parents if folder.name == "node_modules"]
    return packages[-1] if packages else real.parent.parent


class Bubblewrap(BaseEnvironment):
    """A container of namespaces, whose image is this machine's system and the given `programs`.

    It lies in `folder` until it is stopped. Of a Dockerfile, it follows COPY and RUN. The name of
    an image is only put in $IMAGE. It needs to be root, if only in a user namespace.
    """

    def __init__(self, folder: str, programs: list[str], network: bool, **rest: Any) -> None:
        super().__init__(**rest)
        self.root = Path(folder, self.session_id)
        self.programs = [Path(shutil.which(name) or name) for name in programs]
        self.isolation = [] if network else ["--unshare-net"]
        self.sandbox: asyncio.subprocess.Process | None = None

    @staticmethod
    @override
    def type() -> str:
        return "bubblewrap"

    @property
    @override
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities()

    @override
    def _validate_definition(self) -> None:
        pass

    @override
    async def start(self, force_build: bool) -> None:
        for folder in ["app", "root", "tmp", "logs/agent", "logs/verifier", "logs/artifacts"]:
            (self.root / folder).mkdir(parents=True)
        shared = SYSTEM + [str(it) for p in self.programs for it in (p.parent, installation(p))]
        info = (self.root / "info.json").open("w+")
        self.sandbox = await asyncio.create_subprocess_exec(
            *["bwrap", "--bind", str(self.root), "/", "--dev", "/dev", "--proc", "/proc"],
            *[word for path in shared for word in ("--ro-bind-try", path, path)],
            *["--unshare-pid", *self.isolation, "--clearenv", "--info-fd", str(info.fileno())],
            *["/bin/sh", "-c", "echo; exec sleep infinity"],
            stdout=PIPE,
            pass_fds=[info.fileno()],
            start_new_session=True,
        )
        assert self.sandbox.stdout
        await self.sandbox.stdout.readline()
        with info:
            info.seek(0)
            self.first_process = json.load(info)["child-pid"]

        dockerfile = self.environment_dir / "Dockerfile"
        for line in dockerfile.read_text().splitlines() if dockerfile.exists() else []:
            match line.split():
                case ["COPY", source, target]:
                    await self.upload_dir(self.environment_dir / source, target)
                case ["RUN", *_] if (await self.exec(line.removeprefix("RUN"))).return_code:
                    raise RuntimeError(f"the build failed at: {line}")

    @override
    async def stop(self, delete: bool) -> None:
        if self.sandbox and self.sandbox.returncode is None:
            # The namespace ends with its first process, which is in the group.
            os.killpg(self.sandbox.pid, signal.SIGKILL)
            await self.sandbox.wait()
        shutil.rmtree(self.root, ignore_errors=True)

    @override
    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        folders = dict.fromkeys(str(program.parent) for program in self.programs)
        own = {
            "PATH": ":".join(["/opt/bin", *folders, "/usr/local/bin", "/usr/bin", "/bin"]),
            "HOME": "/root",
            "IMAGE": self.task_env_config.docker_image or "",
        }
        process = await asyncio.create_subprocess_exec(
            *["nsenter", f"--target={self.first_process}", "--mount", "--pid", "--net", "--root"],
            *["--wd", "env", f"--chdir={cwd or self.task_env_config.workdir or '/app'}"],
            *["bash", "-c", command],
            env=own | (self._merge_env(env) or {}),
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=STDOUT,
            start_new_session=True,
        )
        printed, _ = await process.communicate()
        return ExecResult(stdout=printed.decode(errors="replace"), return_code=await process.wait())

    @override
    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        shutil.copy(source_path, f"{self.root}{target_path}")

    @override
    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        shutil.copytree(source_dir, f"{self.root}{target_dir}", dirs_exist_ok=True)

    @override
    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        shutil.copy(f"{self.root}{source_path}", target_path)

    @override
    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        shutil.copytree(f"{self.root}{source_dir}", target_dir, dirs_exist_ok=True)


class Fake(Bubblewrap):
    """Starts no process for a run, and answers as if Pi had passed a task of Harbor's there.

    Pi takes `seconds` over its five responses. `folder`/usage.jsonl gets a line for each run, with
    the driver's peak memory in kB and its processor time so far. Checks get a real sandbox.
    """

    def __new__(cls, seconds: float, version: str, **rest: Any) -> Any:
        return super().__new__(cls) if "-run-" in rest["session_id"] else Bubblewrap(**rest)

    def __init__(self, seconds: float, version: str, **rest: Any) -> None:
        super().__init__(**rest)
        self.seconds, self.version, self.events = seconds, version, ""
        self.has_news = asyncio.Event()

    @override
    async def start(self, force_build: bool) -> None:
        pass

    @override
    async def stop(self, delete: bool) -> None:
        usage = resource.getrusage(resource.RUSAGE_SELF)
        with self.root.with_name("usage.jsonl").open("a") as file:
            print([usage.ru_maxrss, usage.ru_utime + usage.ru_stime], file=file)

    def tell(self, **event: Any) -> None:
        self.events += json.dumps(event) + "\n"
        self.has_news.set()

    def say(self, **line: Any) -> None:
        data = base64.b64encode(json.dumps(line).encode() + b"\n").decode()
        self.tell(kind="stdout", at=time.time_ns() // 10**6, data=data)

    async def play_host(self) -> None:
        self.tell(kind="started")
        self.say(type="session", version=3, id=self.session_id, cwd="/app")
        for turn in range(5):
            await asyncio.sleep(self.seconds / 5)
            message = {
                "role": "assistant",
                "content": [{"type": "text", "text": "Working. " * 200}],
                "usage": {"input": 1000, "output": 10, "cacheRead": 0, "cacheWrite": 0},
                "stopReason": "stop",
                "timestamp": time.time_ns() // 10**6 + turn,
            }
            self.say(type="message_end", message=message)
        self.tell(kind="exited", code=0, ms=round(self.seconds * 1000), cause="itself")

    @override
    async def exec(self, command: str, *_: Any, **__: Any) -> ExecResult:
        printed = "/app\n"
        if "keeper.mjs" in command:
            await self.play_host()
        elif look := re.search(r"tail -c \+(\d+) events", command):
            if len(self.events) < int(look[1]):
                self.has_news.clear()
                await self.has_news.wait()
            printed = self.events[int(look[1]) - 1 :]
        elif "--version" in command:
            printed = f"/bin\n/bin/node\nv22.19.0\n/bin/pi\n{self.version}\n"
        mark = "--toolgauge--"
        return ExecResult(stdout=f"{mark}\n{printed}{mark}0\n", return_code=0)

    @override
    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        pass

    @override
    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        pass

    @override
    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        if source_dir == "/logs/verifier":
            Path(target_dir, "reward.txt").write_text("1")
