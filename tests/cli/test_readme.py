"""The README's table and figure are what gpuan prints. scripts/regenerate rewrites the figure."""

import re
import shutil

from conftest import REPOSITORY


def test_the_table_and_the_figure_are_current(gpuan):
    readme = (REPOSITORY / "README.md").read_text()
    *command, capture = re.search(r"^gpuan (stats .* -f markdown .*)$", readme, re.M)[1].split()
    capture = shutil.copy(REPOSITORY / capture, gpuan.folder)
    assert f"```\n\n{gpuan.run(*command, capture).out}" in readme
    options = re.search(r" (stats .* -f svg\S*) ", (REPOSITORY / "scripts/regenerate").read_text())[1].split()
    assert gpuan.run(*options, capture).out == (REPOSITORY / "docs/kernels.svg").read_text()
