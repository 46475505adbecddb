"""Puts behaviour files into the script that a page gets, and has the browser check each file."""

import re
from collections.abc import Sequence

import orjson

from crawlyard.capture.behaviour_files.load import BehaviourFile
from crawlyard.capture.browser.devtools import CommandRefused, Message
from crawlyard.capture.browser.scripts import own_script, vendored_script
from crawlyard.capture.browser.tab import Tab

CHECK_MILLISECONDS = 3000
_NOT_A_CLASS = "it must hold one class, with nothing but comments before it"
_SHAPE = f"""(type) => {{
  if (typeof type !== "function") return "{_NOT_A_CLASS}";
  if (typeof type.id !== "string") return "its class needs a static id";
  if (typeof type.isMatch !== "function") return "its class needs a static isMatch()";
  if (typeof (type.prototype?.run ?? new type().run) !== "function")
    return "its class needs an async *run(ctx)";
}}"""


def checks_content(file: BehaviourFile) -> bool:
    """Whether a file has a content check. If not, a failed one was made up by the page."""
    return bool(re.search("assertContentValid|__bx_contentCheckFailed", file.script or ""))


def candidates_source(files: Sequence[BehaviourFile]) -> str:
    """An array with each class and each flow. A flow is known by its number among all flows."""
    candidates, flows = [], 0
    for file in files:
        if file.script is not None:
            uses = {"bindings": "__bx_" in file.script, "checks": checks_content(file)}
            about = {"name": file.name, **uses}
            candidates.append(f"{{...{_json(about)}, make: {_class_maker(file.script)}}}")
        for flow in file.flows:
            candidates.append(_json({"name": flow.title, "url": flow.url, "flow": flows}))
            flows += 1
    return f"[{','.join(candidates)}]"


def page_script(candidates: str, settings: dict[str, object]) -> str:
    """The script for a page. The package is in a function, which runs only where it is needed."""
    package = f"function (setTimeout) {{\n{vendored_script('behaviors/behaviors.js')}\n}}"
    return f"({own_script('site_behaviour.js')})({_json(settings)}, {package}, {candidates})"


async def fault_in(tab: Tab, script: str) -> str | None:
    """Says why a file is no behaviour, if it is none. The tab must show a blank page."""
    source = _class_maker(script)
    if fault := await _syntax_error(tab, source):
        if not await _syntax_error(tab, script):
            return _NOT_A_CLASS
        line = min(fault["lineNumber"] + 1, len(script.splitlines()))
        return f"{fault['exception']['description'].splitlines()[0][:300]} (line {line})"
    try:
        reply = await tab.send(
            "Runtime.evaluate",
            expression=f"({_SHAPE})(({source})())",
            returnByValue=True,
            timeout=CHECK_MILLISECONDS,
        )
    except CommandRefused:
        return "defining its class never ends"
    if "exceptionDetails" in reply:
        # A static field may read the page, and throw only because this one is blank.
        return None if re.search(r"\bclass\b", script) else _NOT_A_CLASS
    value: str | None = reply["result"].get("value")
    return value


async def _syntax_error(tab: Tab, source: str) -> Message | None:
    compiled = await tab.send(
        "Runtime.compileScript", expression=source, sourceURL="", persistScript=False
    )
    return compiled.get("exceptionDetails")


def _class_maker(script: str) -> str:
    """A function that gives the file's class. The file may end with `;` or in a comment."""
    return f"() => {{ const __behaviour = {script}\n; return __behaviour; }}"


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
