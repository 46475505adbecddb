/** Shows the same scrape as Python and curl code. */

import { SimpleGrid } from "@mantine/core";
import { withScheme } from "@/lib/typedText";
import { useOrg } from "@/session/context";
import { TextLink } from "@/ui/links";
import { Section } from "@/ui/Page";
import { SourceText } from "@/ui/SourceText";
import type { ScrapeOptions } from "./options";

// The SDK has no `renderer`, and these have the same effect.
const IN_SDK = { auto: [], http: ["fast_mode=True"], browser: ["wait_for=1"] };

export function Snippets({ choices }: { choices: ScrapeOptions }) {
  const { slug, isAdmin } = useOrg();
  const asked = { ...choices, url: withScheme(choices.url.trim() || "example.com/") };
  const keys = (
    <TextLink
      to="/orgs/$slug/settings"
      params={{ slug }}
      search={{ tab: "keys" }}
      underline="always"
    >
      API key
    </TextLink>
  );
  return (
    <Section
      title="The same from code"
      about={
        <>
          Set CRAWLYARD_TOKEN to an {isAdmin ? keys : "API key"} with the crawler role
          {isAdmin ? "." : ", which an admin can make for you."}
        </>
      }
    >
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <SourceText
          label="Python"
          about={asked.archive ? "Python, with httpx" : "Python, with firecrawl-py"}
          text={asked.archive ? pythonWithoutSdk(asked) : python(asked)}
          rows={14}
        />
        <SourceText label="curl" about="curl" text={curl(asked)} rows={14} />
      </SimpleGrid>
    </Section>
  );
}

function python({ url, formats, onlyMainContent, renderer }: ScrapeOptions) {
  const given = [
    JSON.stringify(url),
    `formats=[${formats.map((it) => `"${it}"`).join(", ")}]`,
    ...(onlyMainContent ? [] : ["only_main_content=False"]),
    ...IN_SDK[renderer],
  ];
  return `import os
from firecrawl import Firecrawl

client = Firecrawl(
    api_key=os.environ["CRAWLYARD_TOKEN"],
    api_url="${location.origin}",
)
page = client.scrape(
    ${given.join(",\n    ")},
)
print(page.${formats[0]?.replace("Html", "_html") ?? "metadata"})`;
}

/** Firecrawl's Python client has no way to send `archive`. */
function pythonWithoutSdk(choices: ScrapeOptions) {
  const spelt = (value: unknown) =>
    typeof value === "boolean" ? (value ? "True" : "False") : JSON.stringify(value);
  const given = Object.entries(choices).map(([name, value]) => `"${name}": ${spelt(value)}`);
  return `import os
import httpx

reply = httpx.post(
    "${location.origin}/v2/scrape",
    headers={"Authorization": "Bearer " + os.environ["CRAWLYARD_TOKEN"]},
    json={
        ${given.join(",\n        ")},
    },
    timeout=70,
)
page = reply.raise_for_status().json()["data"]
print(page["metadata"]["captureUrl"])`;
}

function curl(choices: ScrapeOptions) {
  const quoted = JSON.stringify(choices, null, 2).replaceAll("'", "'\\''");
  return `curl ${location.origin}/v2/scrape \\
  -H "Authorization: Bearer $CRAWLYARD_TOKEN" \\
  -H "Content-Type: application/json" \\
  -d '${quoted}'`;
}
