/** Shows the tab that tells what became of each URL that a crawl met. */

import { Alert, Button, Progress, Stack, Text } from "@mantine/core";
import { api } from "@/api/client";
import { bytes, count, plural } from "@/lib/format";
import { type Item, itemPathParams } from "@/shared/items/item";
import { Facts } from "@/ui/Facts";
import { Section } from "@/ui/Page";
import { useQueryParams } from "@/ui/queryParams";
import { Loaded } from "@/ui/states";
import { Breakdown } from "./Breakdown";
import { OUTCOMES, type Outcome } from "./outcomes";
import { PatchButtons } from "./Patch";
import { Urls } from "./Urls";

export function Report({ item }: { item: Item }) {
  const [, change] = useQueryParams();
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls/{crawl_id}/report",
    { params: { path: itemPathParams(item) } },
    { refetchInterval: item.finished ? false : 15_000 },
  );
  const outcomes = Object.keys(OUTCOMES) as Outcome[];
  return (
    <Loaded query={query}>
      {(report) => {
        const { total, sitemap } = report;
        const canRetry = report.byKind.some(
          (it) => it.failed && (it.key === "page" || it.key === "resource"),
        );
        return (
          <Stack gap="lg">
            <Section
              title="What became of each URL"
              about={`${plural(total.count ?? 0, "URL")}, pages and what they load; ${bytes(total.bytes)} as served.`}
              actions={<PatchButtons item={item} hasFailures={canRetry} />}
            >
              <Progress.Root size="lg" aria-hidden>
                {outcomes.map((it) => (
                  <Progress.Section
                    key={it}
                    withAria={false}
                    color={it === "skipped" ? "gray.5" : OUTCOMES[it][1]}
                    value={(100 * (total[it] ?? 0)) / (total.count || 1)}
                  />
                ))}
              </Progress.Root>
              <Facts
                large
                facts={Object.fromEntries(
                  outcomes.map((it) => [OUTCOMES[it][0], count(total[it])]),
                )}
              />
              {sitemap.missed > 0 && (
                <Alert color="yellow" role="note">
                  <Text size="sm" mb="xs">
                    Not captured: {count(sitemap.missed)} of the {plural(sitemap.count ?? 0, "URL")}{" "}
                    in the site's sitemaps.
                  </Text>
                  <Button
                    size="xs"
                    variant="default"
                    onClick={() => change({ sitemap: "missed", outcome: null })}
                  >
                    List them
                  </Button>
                </Alert>
              )}
              <Breakdown report={report} />
            </Section>
            <Urls item={item} />
          </Stack>
        );
      }}
    </Loaded>
  );
}
