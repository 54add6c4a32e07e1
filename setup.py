"""For scrapyd-deploy, which builds its egg through this file. The project is described in pyproject.toml."""

from pathlib import Path

from setuptools import setup
from setuptools.command.bdist_egg import bdist_egg

SETTINGS = """\
import os
import sys

sys.path.insert(0, os.path.dirname(__file__))

from tucuxi_scrapy.settings import *
"""


class Egg(bdist_egg):
    """scrapyd puts an egg last on the path, so a copy installed beside scrapyd would run in its place.

    The egg's settings are therefore a module that no install has, which first moves the egg to the front.
    """

    def copy_metadata_to(self, target_dir):
        super().copy_metadata_to(target_dir)
        Path(self.bdist_dir, "tucuxi_egg.py").write_text(SETTINGS)
        Path(target_dir, "entry_points.txt").write_text("[scrapy]\nsettings = tucuxi_egg\n")


setup(cmdclass={"bdist_egg": Egg})
