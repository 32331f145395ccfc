"""An archive keeps no links, so each is replaced by a copy of what it leads to."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from build_context import Build


def replace_links(build: Build, packages: Path) -> None:
    for link in [path for path in build.root.rglob("*") if path.is_symlink()]:
        target = Path(os.path.realpath(link))
        is_known = target.exists() and any(folder in target.parents for folder in (build.root, packages))
        link.unlink()
        if not is_known or target in link.parents:
            build.warn(
                f"{link.relative_to(build.root)} was left out, since it is a link that cannot be copied."
            )
        elif target.is_dir():
            shutil.copytree(target, link, symlinks=True)
            # The copy may hold links of its own.
            replace_links(build, packages)
            return
        else:
            shutil.copy(target, link)
