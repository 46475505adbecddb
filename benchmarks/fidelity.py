"""what a reader can do in replay, on small sites made of popular libraries, by default settings"""

import json
import os
import sys
import time
from collections import Counter
from pathlib import Path

import trustme

from benchmarks.measuring import report
from tests.fidelity.catalogue import EXAMPLES
from tests.fidelity.example import Example
from tests.fidelity.judge import PLAYERS, Answer, Evidence, Judge, judging
from tests.support.client import Crawl, Org, ok
from tests.support.instance import Instance

# SITES=hls-js,radix runs only those. QA=1 also runs QA on each crawl. KEEP=FOLDER keeps the WACZs.
# To measure another checkout's server and player, put its `backend` in PYTHONPATH.
SITES = [it for it in os.environ.get("SITES", "").split(",") if it] or list(EXAMPLES)
WITH_QA = bool(os.environ.get("QA"))
KEEP = os.environ.get("KEEP")
URLS_SHOWN = 6


def run(folder: Path) -> None:
    if unknown := set(SITES) - set(EXAMPLES):
        sys.exit(f"No such site: {', '.join(unknown)}. There are: {', '.join(EXAMPLES)}.")
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    totals: Counter[str] = Counter()
    print("  The columns: stock ReplayWeb.page, then Crawlyard's own player.")
    with Instance(folder, ca_bundle=folder / "ca.pem") as stack, judging(authority) as judge:
        org = stack.admin().new_org()
        for name in SITES:
            totals.update(_measure(judge, EXAMPLES[name], org))
    print()
    asked = f"of {totals['asked']} questions on {len(SITES)} sites"
    report("Stock ReplayWeb.page", f"{totals['stock']} {asked}")
    report("Crawlyard's own player", f"{totals['own']} {asked}")
    if totals["unfit"]:
        sys.exit(f"{totals['unfit']} questions failed on the live site, so the figures are void.")


def _measure(judge: Judge, example: Example, org: Org) -> dict[str, int]:
    live = judge.ask_live(example)
    began = time.monotonic()
    evidence = judge.crawl(example, org)
    info = evidence.crawl.info()
    took = f"{info['stats']['done']} pages in {time.monotonic() - began:.0f} s"
    concerns = ", ".join(it["code"] for it in info["concerns"]) or "none"
    print(f"\n  {example.name}: {info['state']}, {took}, concerns: {concerns}", flush=True)
    if KEEP:
        Path(KEEP).mkdir(parents=True, exist_ok=True)
        Path(KEEP, f"{example.name}.wacz").write_bytes(evidence.wacz)
    answers = {it: judge.ask_archive(example, evidence, it) for it in PLAYERS}
    for question, at_site, stock, own in zip(
        example.questions, live, answers["stock"], answers["own"], strict=True
    ):
        print(f"    {'yes' if stock else 'no':<4}{'yes' if own else 'no':<4}{question.text}")
        _explain("on the LIVE site", at_site, evidence)
        _explain("stock", stock, evidence)
        if own.why_not != stock.why_not:
            _explain("own", own, evidence)
    if WITH_QA:
        _show_qa(evidence.crawl, is_broken=not (example.can_replay and all(answers["own"])))
    sys.stdout.flush()
    counts = {player: sum(map(bool, found)) for player, found in answers.items()}
    return {**counts, "asked": len(live), "unfit": sum(not it for it in live)}


def _explain(where: str, answer: Answer, evidence: Evidence) -> None:
    if answer:
        return
    lines = [f"{where}: {answer.why_not}", *(f"lacked {it}" for it in answer.lacked[:URLS_SHOWN])]
    if len(answer.lacked) > URLS_SHOWN:
        lines.append(f"and {len(answer.lacked) - URLS_SHOWN} more")
    for line in lines:
        print(" " * 12 + line.replace(evidence.origin, ""))


def _show_qa(crawl: Crawl, is_broken: bool) -> None:
    """QA uses Crawlyard's own player, so that column says whether the site is broken."""
    rows = ok(crawl.get(f"/qa/{crawl.run_qa()}/pages", params={"pageSize": 1000}))["items"]
    print(f"    For a reader the site is {'BROKEN' if is_broken else 'whole'}. QA says:")
    paths_by_verdict: dict[str, list[str]] = {}
    for row in rows:
        verdict = json.dumps(
            {**(row.get("qa") or {}), "problem": row.get("problem")}, ensure_ascii=False
        )
        paths_by_verdict.setdefault(verdict, []).append("/" + row["url"].split("/", 3)[3])
    for verdict, paths in paths_by_verdict.items():
        more = f" and {len(paths) - 1} more" * (len(paths) > 1)
        print(f"      {paths[0]}{more}: {verdict}")
