"""Defines the request that starts an extract job."""

from typing import Annotated, Any

from pydantic import Field

from crawlyard.protocol.model_calls import Question
from crawlyard.protocol.scrape_options import Format, Options, Prompt, ScrapeOptions, Timeout

MAX_URLS = 50
DEFAULT_TIMEOUT = 120_000
"""For each URL. It is longer than a scrape's, because it includes the wait for the model."""


class ExtractScrapeOptions(ScrapeOptions):
    timeout: Timeout = DEFAULT_TIMEOUT


class ExtractRequest(Options):
    urls: list[Annotated[str, Field(max_length=10_000)]] = Field(min_length=1, max_length=MAX_URLS)
    prompt: Prompt | None = None
    system_prompt: Prompt | None = None
    json_schema: dict[str, Any] | None = Field(None, alias="schema")
    basis: bool = False
    show_sources: bool = False
    ignore_invalid_urls: bool = Field(True, alias="ignoreInvalidURLs")
    scrape_options: ExtractScrapeOptions = ExtractScrapeOptions()

    @property
    def question(self) -> Question:
        return Question(
            prompt=self.prompt,
            system_prompt=self.system_prompt,
            json_schema=self.json_schema,
            wants_basis=self.basis,
        )

    @property
    def for_markdown(self) -> ScrapeOptions:
        return self.scrape_options.model_copy(update={"formats": [Format(type="markdown")]})

    def for_storing(self) -> str:
        """The request as JSON, without what is ignored, of which there can be any amount."""
        ignored: dict[str, Any] = dict.fromkeys(self.model_extra or (), True)
        options = self.scrape_options
        ignored["scrape_options"] = dict.fromkeys(["formats", *(options.model_extra or ())], True)
        return self.model_dump_json(exclude=ignored)

    def warnings(self) -> list[str]:
        said = super().warnings()
        if any(it.type != "markdown" for it in self.scrape_options.formats):
            said.append("Extract reads markdown, so scrapeOptions.formats is ignored.")
        return said
