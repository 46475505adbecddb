"""Refuses, before anything is fetched, what could not be put to the model."""

from crawlyard.clients.llm import require_model
from crawlyard.content.json_schemas import schema_problem
from crawlyard.errors import Invalid
from crawlyard.protocol.model_calls import Question
from crawlyard.protocol.scrape_options import Format, FormatName, ScrapeOptions
from crawlyard.settings import Settings

_SUMMARISE = "Summarise the page in a few sentences, in its own language."


def questions_in(options: ScrapeOptions) -> dict[FormatName, Question]:
    """For each format that needs the model."""
    questions: dict[FormatName, Question] = {}
    for name in ("json", "extract"):
        if asked := options.format(name):
            questions[name] = _for_json(asked)
    if asked := options.format("summary"):
        questions["summary"] = _for_text(asked, f"{_SUMMARISE} {asked.prompt or ''}")
    if asked := options.format("question"):
        questions["question"] = _for_text(asked, asked.question or asked.prompt or "")
    if (asked := options.format("changeTracking")) and "json" in asked.modes:
        has_own = asked.prompt or asked.json_schema
        questions["changeTracking"] = _for_json(
            asked if has_own else options.format("json") or asked
        )
    return questions


def _for_json(asked: Format) -> Question:
    return Question(
        prompt=asked.prompt, system_prompt=asked.system_prompt, json_schema=asked.json_schema
    )


def _for_text(asked: Format, prompt: str) -> Question:
    return Question(prompt=prompt.strip(), system_prompt=asked.system_prompt, wants_json=False)


def check_questions(settings: Settings, options: ScrapeOptions) -> None:
    for name, question in questions_in(options).items():
        check_question(settings, name, question)


def check_question(settings: Settings, name: str, question: Question) -> None:
    require_model(settings)
    schema = question.json_schema
    if not (schema or (question.prompt or "").strip()):
        needed = "a `prompt` or a `schema`" if question.wants_json else "a `question`"
        raise Invalid("invalid_request", f"{name} needs {needed}.")
    if schema and (problem := schema_problem(schema)):
        raise Invalid("invalid_schema", f"The schema of {name} cannot be used: {problem}.")
    if question.wants_basis and not (schema and schema.get("properties")):
        raise Invalid("invalid_request", "basis needs a `schema` with `properties`.")
