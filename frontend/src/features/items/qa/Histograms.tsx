/** Charts how a QA run's screenshot and text scores are distributed. */

import { BarChart } from "@mantine/charts";
import { Box, Group, SimpleGrid, Text } from "@mantine/core";
import { keepPreviousData } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { count, plural } from "@/lib/format";
import { Section } from "@/ui/Page";
import { Loaded } from "@/ui/states";
import { BANDS, bandOf } from "./badges";
import { type Run, useCrawlPath } from "./runs";

const TENTHS = "0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9";

export function Histograms({ crawlId, run }: { crawlId: string; run: Run }) {
  const path = { ...useCrawlPath(crawlId), qa_run_id: run.id };
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls/{crawl_id}/qa/{qa_run_id}/stats",
    { params: { path, query: { screenshotThresholds: TENTHS, textThresholds: TENTHS } } },
    { placeholderData: keepPreviousData },
  );
  return (
    <Loaded query={query}>
      {({ screenshotMatch, textMatch }) => (
        <SimpleGrid cols={{ base: 1, md: 2 }} spacing="lg">
          <Section title="Screenshot match" about="Pages by how alike they look in replay">
            <Histogram
              buckets={screenshotMatch}
              empty="No page has this score. It needs a screenshot from the crawl, which only the browser takes."
            />
          </Section>
          <Section title="Text match" about="Pages by how alike they read in replay">
            <Histogram buckets={textMatch} empty="No page has this score." />
          </Section>
        </SimpleGrid>
      )}
    </Loaded>
  );
}

function Histogram({ buckets, empty }: { buckets: Schemas["Bucket"][]; empty: string }) {
  const all = buckets.map((it) => ({ from: Number(it.lowerBoundary), pages: it.count }));
  const scored = all.filter((it) => !Number.isNaN(it.from));
  const sum = (some: typeof all) => some.reduce((total, it) => total + it.pages, 0);
  const unscored = sum(all) - sum(scored);
  if (!sum(scored)) {
    return (
      <Text size="sm" c="dimmed">
        {empty}
      </Text>
    );
  }
  const bars = scored.map(({ from, pages }) => {
    const low = Math.round(from * 100);
    const range = `${low} to ${low === 90 ? 100 : low + 9}%`;
    return { range, pages, color: bandOf(from).bar };
  });
  return (
    <>
      {/* The legend says the same in words. */}
      <Box aria-hidden>
        <BarChart
          h={170}
          data={bars}
          dataKey="range"
          series={[{ name: "pages", label: "Pages", color: "gray.6" }]}
          valueFormatter={count}
          tickLine="none"
          textColor="var(--mantine-color-dimmed)"
          xAxisProps={{
            interval: "equidistantPreserveStart",
            tickFormatter: (range: string) => `${Number.parseInt(range, 10)}%`,
          }}
          yAxisProps={{ allowDecimals: false, width: "auto" }}
          barChartProps={{ accessibilityLayer: false, margin: { top: 10, left: 10 } }}
        />
      </Box>
      <Group gap="md" fz="sm" style={{ rowGap: 4 }}>
        {BANDS.toReversed().map((band) => (
          <Group key={band.from} gap={6}>
            <Box w={10} h={10} bdrs="xl" bg={band.bar} />
            {band.range}: {count(sum(scored.filter((it) => bandOf(it.from) === band)))}
          </Group>
        ))}
        {unscored > 0 && (
          <Text inherit c="dimmed">{`${plural(unscored, "page")} with no score`}</Text>
        )}
      </Group>
    </>
  );
}
