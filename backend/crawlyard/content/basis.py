"""Evidence for extracted values: how a model is asked for it, and how its claims are checked.

For a model that cannot quote exactly, it also finds the passages that have a value.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

MAX_EXCERPT = 160
CONFIDENCES = ["low", "medium", "high"]
_DEFINITIONS = ("$defs", "definitions")
_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*")
_CLAIM = {
    "type": "object",
    "properties": {
        "excerpt": {"type": "string", "maxLength": MAX_EXCERPT},
        "confidence": {"enum": CONFIDENCES},
    },
    "required": ["excerpt", "confidence"],
    "additionalProperties": False,
}
Json = dict[str, Any]
MAX_FIELDS, MAX_PASSAGES = 20, 4
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])\s+(?=[A-Z])|(?<=\u3002)")
# It neither begins nor ends inside a word or a number, where 15 could be taken for 5.
_PIECE = re.compile(
    rf"(?<![a-z0-9.,-])\S.{{0,{MAX_EXCERPT - 1}}}(?![a-z0-9]|[.,]\d)", re.IGNORECASE
)
_STEP = MAX_EXCERPT // 4


def scalar_fields(schema: Json) -> list[str]:
    """The top-level fields that can have evidence, which are those that hold a single value."""
    properties = schema.get("properties", {})
    return [name for name, it in properties.items() if not _is_compound(it, schema, set())]


def _is_compound(part: Any, root: Json, followed: set[str]) -> bool:
    if not isinstance(part, dict):
        return False
    kinds = part.get("type", [])
    if any(it in ("object", "array") for it in (kinds if isinstance(kinds, list) else [kinds])):
        return True
    inner = [it for name in ("anyOf", "oneOf", "allOf") for it in _listed(part.get(name))]
    if isinstance(target := part.get("$ref"), str) and target not in followed:
        followed.add(target)
        found: Any = root
        for step in target.split("/")[1:]:
            found = found.get(step) if isinstance(found, dict) else None
        inner.append(found)
    is_shaped = "properties" in part or "items" in part
    return is_shaped or any(_is_compound(it, root, followed) for it in inner)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def with_basis(schema: Json) -> Json:
    """The schema of an answer that has the caller's `data`, and a claim for each scalar in it."""
    data = _moved(schema)
    # Some servers look for definitions at the top only.
    top = {name: data.pop(name) for name in (*_DEFINITIONS, "$schema", "$id") if name in data}
    claims = closed_object(dict.fromkeys(scalar_fields(schema), _CLAIM))
    return top | closed_object({"data": data, "basis": claims})


def closed_object(properties: Json) -> Json:
    """The schema of an object that has exactly these properties."""
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _moved(part: Any) -> Any:
    """A copy of a schema whose references still hold once it is nested under `data`."""
    if isinstance(part, list):
        return [_moved(it) for it in part]
    if not isinstance(part, dict):
        return part
    moved = {name: _moved(it) for name, it in part.items()}
    if isinstance(target := part.get("$ref"), str):
        start, *steps = target.split("/")
        if start == "#" and not (steps and steps[0] in _DEFINITIONS):
            moved["$ref"] = "/".join(["#/properties/data", *steps])
    return moved


def check_basis(
    schema: Json, data: Any, claims: Any, source: str, url: str, source_hash: str
) -> tuple[list[Json], list[dict[str, str]]]:
    """Checks a model's claims against the page, and gives the basis entries and their warnings.

    Of a citation, only the excerpt comes from the model.
    """
    entries, warnings = [], []
    for field in scalar_fields(schema):
        value = data.get(field) if isinstance(data, dict) else None
        if isinstance(value, dict | list):
            continue
        claim = claims.get(field) if isinstance(claims, dict) else None
        claim = {"excerpt": claim} if isinstance(claim, str) else claim
        entry: Json = {"basisVersion": 1, "field": field, "value": value, "citations": []}
        citation = {"url": url, "sourceHash": source_hash, "sourceTextKind": "llmInput"}
        if value is None:
            code, entry["status"] = None, "notFound"
        elif code := _claim_problem(claim, value, url):
            entry["status"] = "unsupported"
        else:
            assert isinstance(claim, dict)
            excerpt = it.strip() if isinstance(it := claim.get("excerpt"), str) else ""
            code = _excerpt_problem(excerpt, value, source)
            entry["status"] = "unverified" if code else "supported"
            entry["citations"] = [citation if code else {**citation, "excerpt": excerpt}]
            if claim.get("confidence") in CONFIDENCES:
                entry["confidence"] = claim["confidence"]
        entries.append(entry)
        if code:
            warnings.append({"field": field, "code": code})
    return entries, warnings


def _claim_problem(claim: Any, value: Any, url: str) -> str | None:
    """The warning code for a claim that is missing, or that names another URL or value."""
    if not isinstance(claim, dict):
        return "basis_missing"
    if any(claim.get(name) not in (None, url) for name in ("url", "sourceUrl")):
        return "basis_source_unknown"
    return "basis_value_mismatch" if claim.get("value", value) != value else None


def _excerpt_problem(excerpt: str, value: Any, source: str) -> str | None:
    if not excerpt:
        return "excerpt_empty"
    if len(excerpt) > MAX_EXCERPT:
        return "excerpt_too_long"
    if excerpt not in source:
        return "excerpt_not_in_source"
    return None if contains(excerpt, value) else "excerpt_missing_value"


def contains(excerpt: str, value: Any) -> bool:
    """Whether the excerpt has the value as a whole: 5 is not in 15, nor "US" in "business"."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return any(Decimal(str(value)) in _readings(it) for it in _NUMBER.findall(excerpt))
    wanted, text = (" ".join(str(it).casefold().split()) for it in (value, excerpt))
    if not wanted or wanted not in text:
        return False
    # Only among ASCII letters, because other scripts may put no space between words.
    before, after = (it.isascii() and it.isalnum() for it in (wanted[0], wanted[-1]))
    pattern = "(?<![a-z0-9])" * before + re.escape(wanted) + "(?![a-z0-9])" * after
    return bool(re.search(pattern, text))


def _readings(number: str) -> list[Decimal]:
    """The values that a number can mean, with either a point or a comma for its decimals."""
    spellings = (number, number.translate(str.maketrans(".,", ",.")))
    well_formed = r"-?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?"
    return [Decimal(it.replace(",", "")) for it in spellings if re.fullmatch(well_formed, it)]


def passages_with(values: dict[str, Any], source: str) -> dict[str, list[str]]:
    """For each field whose value is in the source, the first passages that would support it."""
    sentences = list(dict.fromkeys(it.strip() for it in _SENTENCE_END.split(source)))
    found = {
        field: list(islice(_passages(value, sentences), MAX_PASSAGES))
        for field, value in islice(values.items(), MAX_FIELDS)
    }
    return {field: passages for field, passages in found.items() if passages}


def _passages(value: Any, sentences: list[str]) -> Iterator[str]:
    for sentence in sentences:
        if contains(sentence, value):
            yield from islice((it for it in _pieces(sentence) if contains(it, value)), 1)


def _pieces(sentence: str) -> Iterator[str]:
    """Cuts a sentence into excerpts, which overlap so that every value is whole in one of them."""
    if len(sentence) <= MAX_EXCERPT:
        yield sentence
        return
    start = 0
    while piece := _PIECE.search(sentence, start):
        yield piece[0].strip()
        start = piece.start() + _STEP
