"""ReplayWeb.page's service worker as readers and QA get it: mended, and with our additions."""

from functools import cache

from crawlyard.capture.browser.scripts import own_script, vendored_script

_ADDITIONS = ("lookups.js", "counters.js", "crawl_files.js", "variants.js", "revisits.js")
_MENDS = {
    # It wraps a script in a block, from which an async function or a generator does not become
    # global. An `onclick` or a later script could then not call it.
    "let l=this.lastBuff;return r&&": (
        'c+=n.body.filter(e=>"FunctionDeclaration"===e.type&&(e.async||e.generator))'
        '.map(({id})=>`self.${id.name}=${id.name};`).join("");'
        "let l=this.lastBuff;return r&&"
    ),
    # A bare `addEventListener("message", …)` has no `this`, and its listener then never runs.
    "wrapEventListener(listener, obj, wombat)": (
        "wrapEventListener(listener, obj || wombat.$wbwindow, wombat)"
    ),
}
"""What is out of an addition's reach is changed in the source, of the version that is pinned."""


@cache
def replay_worker(*more: str) -> bytes:
    """`more` names further scripts of ours to add."""
    source = vendored_script("replaywebpage/sw.js")
    for fault, mended in _MENDS.items():
        assert source.count(fault) == 1, f"ReplayWeb.page has changed at {fault}"
        source = source.replace(fault, mended)
    return f"{source}\n;{''.join(map(own_script, (*_ADDITIONS, *more)))}".encode()
