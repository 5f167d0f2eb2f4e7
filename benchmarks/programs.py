"""The programs that the benchmarks start: where each is, and how to install it."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.errors import NotInstalledError

BESIDE_PYTHON = str(Path(sys.executable).parent)
ON_SYSTEM = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])
INSTALL_EXTRA = "pip install -e '.[bench]'"


@dataclass(frozen=True)
class Program:
    name: str
    search_path: str
    version_argument: str
    install_command: str
    executable: str | None = None  # None: the name, in lower case

    def path(self) -> str:
        if found := shutil.which(self.executable or self.name.lower(), path=self.search_path):
            return found
        raise NotInstalledError(self.name, self.install_command)

    def version(self) -> str:
        answer = subprocess.run([self.path(), self.version_argument], capture_output=True, text=True, check=False)
        number = re.search(r"\d+\.\d+[\w.]*", answer.stdout + answer.stderr)
        return number[0] if number else "(version unknown)"


NIGHTMAP = Program("nightmap", BESIDE_PYTHON, "--version", "pip install -e .")
SCRAPY = Program("Scrapy", BESIDE_PYTHON, "version", INSTALL_EXTRA)
USP = Program("ultimate-sitemap-parser", BESIDE_PYTHON, "--version", INSTALL_EXTRA, executable="usp")
WGET2 = Program("wget2", ON_SYSTEM, "--version", "apt-get install wget2")
NGINX = Program("nginx", ON_SYSTEM, "-v", "apt-get install nginx-light")
NODE = Program("Node", ON_SYSTEM, "--version", "apt-get install nodejs")
NPM = Program("npm", ON_SYSTEM, "--version", "apt-get install npm")
CHROMIUM = Program("Chromium", ON_SYSTEM, "--version", "apt-get install chromium")
HEADLESS_SHELL = Program("chromium-headless-shell", ON_SYSTEM, "--version", "apt-get install chromium-headless-shell")
GOACCESS = Program("GoAccess", ON_SYSTEM, "--version", "apt-get install goaccess")
PROGRAMS = (NIGHTMAP, SCRAPY, USP, WGET2, GOACCESS, NGINX, NODE, CHROMIUM, HEADLESS_SHELL)
