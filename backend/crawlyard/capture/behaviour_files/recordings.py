"""Reads the JSON that the Recorder in Chrome's DevTools exports."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from crawlyard.capture.behaviour_files.source import Unusable
from crawlyard.urls.parse import resolve

Pixels = Annotated[float, Field(ge=-(10**9), le=10**9)]


class Step(BaseModel):
    """One recorded action. Which of the fields it uses depends on its type."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True)

    type: str
    selectors: list[str | list[str]] = []
    """Alternatives. A list leads through shadow roots to the element."""
    frame: list[Annotated[int, Field(ge=0)]] = []
    timeout: Annotated[float, Field(ge=0, le=10**9)] | None = None
    """In milliseconds."""
    url: str = ""
    name: str = ""
    key: str = ""
    value: str = ""
    expression: str = ""
    button: str = "primary"
    offset_x: Pixels | None = None
    offset_y: Pixels | None = None
    x: Pixels = 0
    y: Pixels = 0
    count: int = 1
    operator: Literal[">=", "==", "<="] = ">="
    visible: bool = True


class _Recording(BaseModel):
    title: str = ""
    steps: list[Step]


@dataclass
class Flow:
    """The steps that a recording takes on one page."""

    title: str
    url: str
    """It runs on the pages whose URL begins with this."""
    steps: list[Step] = field(default_factory=list)
    runs_once: bool = False


def is_recording(document: Any) -> bool:
    return isinstance(document, dict) and "steps" in document


def flows_in(document: Any) -> list[Flow]:
    """Cuts a recording at each `navigate` step. The flow with the longest URL comes first."""
    if not is_recording(document):
        raise Unusable("it has no steps, so it is not a recording from Chrome's Recorder")
    try:
        recording = _Recording.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Unusable(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None
    title = recording.title[:200] or "Recording"
    flows, runs_once = [Flow(title, "")], False
    for step in recording.steps:
        if step.type == "navigate":
            flows.append(Flow(title, resolve(step.url, step.url) or step.url))
        elif step.type == "customStep" and step.name == "runOncePerCrawl":
            runs_once = True
        elif step.type != "setViewport":
            flows[-1].steps.append(step)
    for flow in flows:
        flow.runs_once = runs_once
    return sorted((it for it in flows if it.steps), key=lambda it: -len(it.url))
