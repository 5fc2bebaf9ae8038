"""Makes Python import a copy of the work tree, where an editable install leads to the original.

git-lessons puts this file on PYTHONPATH while it runs a check on a copy.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

ORIGINAL = os.path.join(os.path.realpath(os.environ["GIT_LESSONS_ORIGINAL"]), "")
COPY = os.environ["GIT_LESSONS_COPY"]


def in_copy(path: str) -> str:
    """The place in the copy of a path in the original. Installed packages stay where they are."""
    real = os.path.join(os.path.realpath(path), "")
    if not real.startswith(ORIGINAL):
        return path
    moved = os.path.normpath(os.path.join(COPY, real[len(ORIGINAL) :]))
    is_shared = os.path.realpath(moved) == os.path.normpath(real)
    return path if is_shared else moved


class Redirect:
    """Corrects the finders that some editable installs use instead of sys.path."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(cls) + 1 :]
        specs = (it.find_spec(name, path, target) for it in later if hasattr(it, "find_spec"))
        spec = next(filter(None, specs), None)
        origin = spec.origin if spec is not None and spec.has_location else None
        if origin is None or in_copy(origin) == origin:
            return spec
        return importlib.util.spec_from_file_location(name, in_copy(origin))


here = os.path.dirname(__file__)
sys.path[:] = [in_copy(path) for path in sys.path if path != here]
sys.meta_path.insert(0, Redirect)

# This module hides any other of its name.
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
if hidden is not None and hidden.loader is not None:
    hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
