/** Shows what a scrape returned, in each format that was asked for. */

import { Alert, Box, Image } from "@mantine/core";
import type { Schemas } from "@/api/client";
import { pageStem } from "@/lib/fileNames";
import { useOrg } from "@/session/context";
import { toTimestamp } from "@/shared/replay/archive";
import { TextLink } from "@/ui/links";
import { PageTabs, Section } from "@/ui/Page";
import { SourceText } from "@/ui/SourceText";
import { FORMATS } from "./options";

const PICTURE = /^data:image\/(png|jpeg);base64,/;

export function Result({ page }: { page: Schemas["ScrapedPage"] }) {
  const { slug } = useOrg();
  const { url, statusCode, renderer, error, crawlId, capturedAt } = page.metadata;
  const isError = Number(statusCode) >= 400;
  const problem = isError ? `The site answered with status ${statusCode}.` : error;
  const lane = renderer === "browser" ? "in the browser" : "without the browser";
  const stem = pageStem(String(url));
  const tab = (id: string, label: string, text: string | null | undefined, ending: string) =>
    text != null && {
      id,
      label,
      content: <SourceText {...{ label, text }} fileName={stem + ending} />,
    };
  return (
    <Section
      title="Result"
      about={
        <span className="anywhere" role="status">
          {`${url} · status ${statusCode} · read ${lane}`}
        </span>
      }
    >
      {crawlId && (
        <TextLink
          to="/orgs/$slug/items/$id"
          params={{ slug, id: crawlId }}
          search={{ tab: "replay", url: String(url), ts: toTimestamp(capturedAt) }}
          underline="always"
        >
          Replay the archived capture
        </TextLink>
      )}
      {!!problem && <Alert color={isError ? "red" : "yellow"}>{String(problem)}</Alert>}
      {page.warning && <Alert color="yellow">{page.warning}</Alert>}
      <PageTabs
        tabs={[
          tab("markdown", FORMATS.markdown, page.markdown, ".md"),
          tab("html", FORMATS.html, page.html, ".html"),
          tab("rawHtml", FORMATS.rawHtml, page.rawHtml, "-raw.html"),
          tab("links", FORMATS.links, page.links?.join("\n"), "-links.txt"),
          tab("images", FORMATS.images, page.images?.join("\n"), "-images.txt"),
          PICTURE.test(page.screenshot ?? "") && {
            id: "screenshot",
            label: FORMATS.screenshot,
            content: (
              <Box bd="1px solid var(--mantine-color-default-border)">
                <Image src={page.screenshot} alt="The page, as the browser showed it" />
              </Box>
            ),
          },
          tab("metadata", "Metadata", JSON.stringify(page.metadata, null, 2), "-metadata.json"),
        ]}
      />
    </Section>
  );
}
