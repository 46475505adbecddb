/** Shows the first tab of an item: its progress or summary, and its details. */

import { Badge, Group, Stack } from "@mantine/core";
import type { Schemas } from "@/api/client";
import { bytes, count, dateTime, duration } from "@/lib/format";
import { useOrg } from "@/session/context";
import { ConcernsAlert } from "@/shared/items/Concerns";
import { DEDUPE_LABEL, describeDedupe } from "@/shared/workflows/dedupe";
import { Facts } from "@/ui/Facts";
import { TextLink } from "@/ui/links";
import { Section } from "@/ui/Page";
import { LatestPages } from "./live/LatestPages";
import { Progress } from "./live/Progress";
import { TrapHints } from "./live/TrapHints";
import { Savings } from "./Savings";
import { UploadDamage } from "./UploadDamage";

export function Overview({ item }: { item: Schemas["CrawlFull"] }) {
  const { slug, isCrawler } = useOrg();
  const isCrawl = item.type === "crawl";
  const seeds = item.seedCount > 1 ? ` and ${count(item.seedCount - 1)} more` : "";
  return (
    <Stack gap="lg">
      {isCrawl ? <ConcernsAlert item={item} /> : <UploadDamage item={item} />}
      {item.finished ? (
        <Section title="Summary">
          <Facts
            large
            facts={{
              Pages: count(item.pageCount),
              "Did not load": count(item.stats.failed),
              // A deduplicated crawl has several sizes, which the next section tells apart.
              Size: !item.dedupeStats && bytes(item.fileSize),
              Took:
                isCrawl && duration((Date.parse(item.finished) - Date.parse(item.started)) / 1000),
            }}
          />
        </Section>
      ) : (
        <Progress item={item} />
      )}
      {item.finished && item.dedupeStats && <Savings item={item} stats={item.dedupeStats} />}
      {isCrawler && <TrapHints item={item} />}
      <LatestPages item={item} />
      <Section title="Details" about={item.description}>
        <div className="anywhere">
          <Facts
            facts={{
              "First URL": item.firstSeed && item.firstSeed + seeds,
              Workflow: item.cid && (
                <TextLink to="/orgs/$slug/workflows/$id" params={{ slug, id: item.cid }}>
                  Open its workflow
                </TextLink>
              ),
              [isCrawl ? "Started by" : "Uploaded by"]:
                isCrawl && !item.manual ? "Its schedule" : item.userName,
              Finished: isCrawl && item.finished && dateTime(item.finished),
              "Crawl time used": isCrawl && duration(item.crawlExecSeconds),
              [DEDUPE_LABEL]: item.cid && describeDedupe(item.config, item.dedupeCollId),
              "Login profile": item.profileName,
              Tags: item.tags.length > 0 && (
                <Group gap={4}>
                  {item.tags.map((it) => (
                    <Badge key={it} color="gray">
                      {it}
                    </Badge>
                  ))}
                </Group>
              ),
              Collections:
                !!item.collections?.length &&
                item.collections.map(({ id, name }) => (
                  <TextLink
                    key={id}
                    display="block"
                    to="/orgs/$slug/collections/$id"
                    params={{ slug, id }}
                  >
                    {name}
                  </TextLink>
                )),
              "Item id": item.id,
            }}
          />
        </div>
      </Section>
    </Stack>
  );
}
