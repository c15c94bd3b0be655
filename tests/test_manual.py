"""Every code block of the manual runs, and so does every example."""

import doctest
import inspect
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import monots

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OPTIONAL = {"sktime", "utilsforecast"}  # these need pandas 2, so only that run has them

pytestmark = pytest.mark.filterwarnings("ignore::monots.DataNotice")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def run_python(code, names):
    try:
        exec(code, names)
    except ImportError as error:
        if not any(name in str(error) for name in OPTIONAL):
            raise
        pytest.skip(str(error))


def run_command(line):
    monots_command = f"{shlex.quote(sys.executable)} -m monots"
    script = f'set -o pipefail; monots() {{ {monots_command} "$@"; }}; {line}'
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_on_a_page_runs(page):
    names = {"__name__": "manual"}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            run_python(code, names)
            continue
        for line in re.findall(r"^\$ (.*)", code.replace("\\\n", " "), re.MULTILINE):
            run_command(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda script: script.name)
def test_an_example_runs(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("name", monots.__all__)
def test_a_public_name_is_documented_and_its_examples_hold(name):
    public = getattr(monots, name)
    assert f"`{name}" in (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert "-----" in public.__doc__ or issubclass(public, Exception)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(public, name, globs=dict(vars(inspect.getmodule(public)))):
        runner.run(example)
    assert not runner.failures
