import shutil
import threading
from contextlib import ExitStack

import pytest

from support.labelling import label_batch, start
from tagwren.active.web.server import serving


@pytest.fixture
def project(tmp_path):
    return start(tmp_path)


@pytest.fixture(scope="session")
def _started_once(tmp_path_factory):
    project = start(tmp_path_factory.mktemp("started"))
    label_batch(project, 30)
    return project


@pytest.fixture
def started(_started_once, tmp_path):
    """A project with thirty whole sentences labelled, so that there is a model."""
    return shutil.copy(_started_once, tmp_path / "project.db")


@pytest.fixture
def serve():
    """Starts a server on a project in this process, and gives its address."""
    with ExitStack() as stack:

        def begin(project):
            server = stack.enter_context(serving(project))
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            stack.callback(server.shutdown)
            return server.url

        yield begin
