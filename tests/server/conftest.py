import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest
from fastapi.testclient import TestClient

from evocant.server import create_app


class Running(NamedTuple):
    url: str
    process: subprocess.Popen

    def stop(self):
        """Returns all that the server printed after its address."""
        self.process.terminate()
        return self.process.communicate(timeout=60)[0]


@pytest.fixture
def connect():
    """A client of an application in this process."""
    with ExitStack() as stack:
        yield lambda memory, policy=None: stack.enter_context(
            TestClient(create_app(memory, policy), base_url="http://localhost")
        )


@pytest.fixture
def client(connect, plain):
    return connect(plain)


@pytest.fixture(scope="module")
def serve():
    """Starts the installed `evocant serve` on a free loopback port."""
    started = []

    def start(location, *options):
        command = [Path(sys.executable).with_name("evocant"), "serve", "--store", location, "--port", "0", *options]
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("EVOCANT", "OPENAI"))}
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment
        )
        started.append(process)
        line = process.stdout.readline()
        address = re.search(r"http://127\.0\.0\.1:\d+", line)
        if not address:
            pytest.fail(line + Running("", process).stop())
        return Running(address[0], process)

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()
