"""Makes the folders and zips that teams upload."""

import io
from zipfile import ZIP_DEFLATED, ZipFile


def zip_of(files, compression=ZIP_DEFLATED):
    with io.BytesIO() as data:
        with ZipFile(data, "w", compression) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return data.getvalue()


def files_in(archive):
    with ZipFile(io.BytesIO(archive)) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist() if not name.endswith("/")}


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


PYTHON_BOT = """
from turnyard_client import Bot

class MyBot(Bot):
    game = "planetwars"

    def play(self, board):
        return []

MyBot.run()
"""

CLASSIC_BOT = """import sys

for line in sys.stdin:
    if line.strip() in ("go", "ready"):
        print("go", flush=True)
"""
"""It gives no orders, in Planet Wars or Ants."""

SHELL_BOT = '#!/bin/sh\nwhile read -r line; do if [ "$line" = go ]; then echo go; fi; done\n'
