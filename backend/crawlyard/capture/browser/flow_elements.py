"""Finds a page's elements by the selectors that Chrome's Recorder writes, and calls into them."""

import re
from typing import Any

from crawlyard.capture.browser.tab import Tab

OBJECT_GROUP = "flow"
MAX_ELEMENTS = 1000
_ROLE = re.compile(r"""\[\s*role\s*=\s*["']?([\w-]+)["']?\s*]""")

_QUERY = """function (selector) {
  const root = this.shadowRoot ?? this;
  const deep = (node, css) => [
    ...node.querySelectorAll(css),
    ...[...node.querySelectorAll("*")]
      .filter((it) => it.shadowRoot)
      .flatMap((it) => deep(it.shadowRoot, css)),
  ];
  const [, kind, rest] = selector.match(/^(?:(xpath|pierce|text)\\/)?(.*)$/s);
  if (kind === "pierce") return deep(root, rest);
  if (kind === "xpath") {
    const found = document.evaluate(rest, root, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: found.snapshotLength }, (_, at) => found.snapshotItem(at));
  }
  if (kind !== "text") return [...root.querySelectorAll(rest)];
  const has = (it) =>
    !it.matches("head, head *, script, style") &&
    (it.matches("input") ? it.value : it.textContent).includes(rest);
  return deep(root, "*").filter((it) => has(it) && ![...it.children].some(has));
}"""
_IS_VISIBLE = """function () {
  return this.checkVisibility({ visibilityProperty: true }) && this.getClientRects().length > 0;
}"""


class Elements:
    """The elements of one frame. Each is known by the id that DevTools gives its object."""

    def __init__(self, tab: Tab, context: int) -> None:
        self._tab = tab
        self._context = context

    async def document(self) -> str:
        reply = await self._tab.send(
            "Runtime.evaluate",
            expression="document",
            contextId=self._context,
            objectGroup=OBJECT_GROUP,
        )
        return str(reply["result"]["objectId"])

    async def find(self, alternatives: list[str | list[str]]) -> list[str]:
        """The matches of the first alternative that has any."""
        for alternative in alternatives:
            found = [await self.document()]
            for selector in [alternative] if isinstance(alternative, str) else alternative:
                found = await self._query(found[0], selector) if found else []
            if found and alternative:
                return found
        return []

    async def first_visible(self, alternatives: list[str | list[str]]) -> str | None:
        for alternative in alternatives:
            for element in await self.find([alternative]):
                if await self.call(element, _IS_VISIBLE):
                    return element
        return None

    async def call(self, element: str, function: str, *arguments: object) -> Any:
        """What a function gives with the element as `this`, or None if it throws."""
        result = await self._call(element, function, arguments, returnByValue=True)
        return result.get("value")

    async def _query(self, root: str, selector: str) -> list[str]:
        if selector.startswith("aria/"):
            return await self._query_by_name(root, selector.removeprefix("aria/"))
        array = (await self._call(root, _QUERY, (selector,))).get("objectId")
        if array is None:
            return []
        reply = await self._tab.send("Runtime.getProperties", objectId=array, ownProperties=True)
        items = (it.get("value", {}) for it in reply["result"] if it["name"].isdecimal())
        return [it["objectId"] for it in items if "objectId" in it][:MAX_ELEMENTS]

    async def _query_by_name(self, root: str, selector: str) -> list[str]:
        """Asks the browser, which alone knows an element's accessible name and role."""
        role, name = _ROLE.search(selector), _ROLE.sub("", selector).strip()
        wanted = ({"role": role[1]} if role else {}) | ({"accessibleName": name} if name else {})
        reply = await self._tab.send("Accessibility.queryAXTree", objectId=root, **wanted)
        found = []
        for node in reply["nodes"][:MAX_ELEMENTS]:
            is_text = node.get("role", {}).get("value") in ("StaticText", "InlineTextBox")
            if not (node.get("ignored") or is_text) and "backendDOMNodeId" in node:
                resolved = await self._tab.send(
                    "DOM.resolveNode",
                    backendNodeId=node["backendDOMNodeId"],
                    objectGroup=OBJECT_GROUP,
                )
                found.append(resolved["object"]["objectId"])
        return found

    async def _call(
        self, element: str, function: str, arguments: tuple[object, ...], **options: bool
    ) -> dict[str, Any]:
        reply = await self._tab.send(
            "Runtime.callFunctionOn",
            objectId=element,
            functionDeclaration=function,
            arguments=[{"value": it} for it in arguments],
            **options,
        )
        return {} if "exceptionDetails" in reply else dict(reply["result"])
