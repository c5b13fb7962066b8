"""The built packages hold all that an installed Tagwren needs."""

import os
import subprocess
import sys
import tarfile
import zipfile

import pytest

from support import ROOT

SHIPPED = {
    "host/tagwren": "tagwren",
    "host/tagwren_cli": "tagwren_cli",
    "measurement/tagwren_lab": "tagwren_lab",
    "device": "tagwren/_bundled/device",
    "firmware_models": "tagwren/_bundled/firmware_models",
}


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("export penn/maxent-8KB", "the self-test passed"),
        pytest.param("demo --offline", "report.html", marks=pytest.mark.long),
    ],
)
def test_a_wheel_built_from_the_sdist_works_away_from_the_checkout(tmp_path, command, said):
    folder = tmp_path / "mes modèles"
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as sdist:
        assert not [name for name in sdist.getnames() if ".venv" in name or ".tools" in name]
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
        packages = {name.split("/")[0] for name in wheel.namelist() if ".dist-info" not in name}
    assert packages == {"tagwren", "tagwren_cli", "tagwren_lab"}
    for source, shipped in SHIPPED.items():
        for path in (ROOT / source).rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                assert (folder / "site" / shipped / path.relative_to(ROOT / source)).is_file()

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(folder / "site")}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)

    where = run("-c", "from tagwren.toolchain import native; print(native.library()._name)")
    assert "site" in where and "_bundled" in where
    assert said in run("-m", "tagwren_cli", *command.split(), "-o", "démo")
