"""gcnopt_triton puts this folder on the path of the Pythons that it starts, such as the workers of torch.compile.

Such a process imports gcnopt_triton when it imports Triton, and not before.
"""

import importlib.machinery
import importlib.util
import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))


class _AfterTriton:
    def find_spec(self, name, path=None, target=None):
        if name != "triton":
            return None
        others = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, others), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_hook(module):
                execute(module)
                sys.path.append(os.path.dirname(_FOLDER))
                importlib.import_module("gcnopt_triton")

            spec.loader.exec_module = execute_and_hook
        return spec


sys.meta_path.insert(0, _AfterTriton())

# Python runs only the first sitecustomize on its path.
_hidden = importlib.machinery.PathFinder.find_spec(__name__, [each for each in sys.path if each != _FOLDER])
if _hidden:
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))
