"""Saying where in a user's code something went wrong."""

import inspect
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_LIBRARIES = (Path(__file__).parent, Path(torch.__file__).parent)


class ClassError(ValueError):
    """A class has broken its contract, without raising anything itself."""

    def __init__(self, why: str, line: str | None = None) -> None:
        super().__init__(why)
        self.line = line


class NotFiniteError(ClassError):
    """It has given a logit that is NaN or infinite."""


def users_line(frames: traceback.StackSummary, source: Path) -> str | None:
    """`FILE:LINE` of the innermost frame that is in `source`, or in the user's code beside it."""
    for frame in reversed(frames):
        file = Path(frame.filename)
        is_library = "site-packages" in file.parts or any(map(file.is_relative_to, _LIBRARIES))
        if file == source or (file.is_relative_to(source.parent) and not is_library):
            return f"{file}:{frame.lineno}"
    return None


def definition(cls: type, source: Path) -> str:
    """`FILE:LINE` of a class's `forward`, or of the class itself if it inherits that."""
    try:
        return f"{source}:{inspect.getsourcelines(vars(cls).get('forward', cls))[1]}"
    except (OSError, TypeError):
        return str(source)


def explain(error: BaseException, source: Path, fallback: str) -> str:
    """One line that names the file, the line and the cause."""
    if isinstance(error, ClassError):
        return f"{error.line or fallback}: {error}"
    line, frames = (
        users_line(traceback.extract_tb(error.__traceback__), source),
        error.__traceback__,
    )
    while frames and Path(frames.tb_frame.f_code.co_filename).is_relative_to(_LIBRARIES[0]):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
    if isinstance(error, SyntaxError):
        line = f"{error.filename}:{error.lineno}"
    return f"{line or fallback}: {type(error).__name__}: {error}"


class Retrace(TorchFunctionMode):
    """Runs a pass again, to find the user's lines that made its first NaN and its last tensor."""

    def __init__(self, forward: Callable[[], object], source: Path) -> None:
        super().__init__()
        self.source = source
        self.first_nan: str | None = None
        self.last: str | None = None
        with torch.no_grad(), torch.compiler.set_stance("force_eager"), self:
            forward()

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: tuple[object, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> object:
        result = func(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor):
            self.last = users_line(traceback.extract_stack(), self.source) or self.last
            if self.first_nan is None and result.layout == torch.strided and result.isnan().any():
                self.first_nan = self.last
        return result
