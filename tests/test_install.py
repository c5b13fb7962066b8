"""The built packages hold all that an installed Tagwren needs."""

import os
import subprocess
import sys
import tarfile
import zipfile

from support import ROOT


def test_a_wheel_built_from_the_sdist_works_away_from_the_checkout(tmp_path):
    folder = tmp_path / "mes modèles"
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as sdist:
        assert not [name for name in sdist.getnames() if ".venv" in name or ".tools" in name]
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
        packages = {name.split("/")[0] for name in wheel.namelist() if ".dist-info" not in name}
    assert packages == {"tagwren", "tagwren_cli", "tagwren_lab"}

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(folder / "site")}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)

    where = run("-c", "from tagwren.toolchain import native; print(native.library()._name)")
    assert "site" in where and "_bundled" in where
    assert "report.html" in run("-m", "tagwren_cli", "demo", "--offline", "-o", "démo")
