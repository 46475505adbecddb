/** Shows a QA run's pages one at a time, for a reviewer to approve or reject. */

import { Alert, Box, Card, Divider, Grid, Group, Stack, Text, Title } from "@mantine/core";
import { useParams } from "@tanstack/react-router";
import { api } from "@/api/client";
import { count } from "@/lib/format";
import { useOrg } from "@/session/context";
import { type Item, itemName } from "@/shared/items/item";
import { toTimestamp } from "@/shared/replay/archive";
import { TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { useQueryParams } from "@/ui/queryParams";
import { Empty, Loaded } from "@/ui/states";
import { Score, Verdict } from "./badges";
import { Faults, Resources, TextDifferences } from "./Differences";
import { Notes } from "./Notes";
import type { ScoredPage } from "./pageList";
import { Rating } from "./Rating";
import { ReviewControls } from "./ReviewControls";
import { ReviewProgress } from "./ReviewProgress";
import { useReviewCursor } from "./reviewCursor";
import { useCrawlPath, useRuns } from "./runs";
import { ScoredPages } from "./ScoredPages";
import { Screenshots } from "./Screenshots";

export default function Review() {
  const { id = "", runId = "" } = useParams({ strict: false });
  const { slug, isCrawler } = useOrg();
  const [{ order, show }] = useQueryParams();
  const query = api.useQuery("get", "/api/orgs/{oid}/crawls/{crawl_id}", {
    params: { path: useCrawlPath(id) },
  });
  const run = useRuns(id).data?.find((it) => it.id === runId);
  const parent = (
    <TextLink
      to="/orgs/$slug/items/$id"
      params={{ slug, id }}
      search={{ tab: "qa", run: runId, order, show }}
    >
      {query.data ? itemName(query.data) : "Back to the crawl"}
    </TextLink>
  );
  const progress =
    run &&
    !run.finished &&
    `The run is still going, and has scored ${count(run.stats.done)} of ${count(run.stats.found)} pages.`;
  return (
    <Page title="QA review" parent={parent} about={progress}>
      {isCrawler ? (
        <Loaded query={query}>{(item) => <PageReview item={item} runId={runId} />}</Loaded>
      ) : (
        <Empty title="Your role cannot review pages">
          Crawlers and admins can. The scores and the rating are on the crawl's QA tab.
        </Empty>
      )}
    </Page>
  );
}

function PageReview({ item, runId }: { item: Item; runId: string }) {
  const cursor = useReviewCursor(item.id, runId);
  return (
    <>
      <Loaded query={cursor.query}>
        {(page) =>
          page && (
            <>
              <Card component="section" aria-label="Page under review">
                <Stack>
                  <ReviewControls page={page} cursor={cursor} />
                  <Divider />
                  <Heading page={page} />
                  {page.problem && <Alert color="yellow">At capture: {page.problem}</Alert>}
                  <Faults page={page} />
                  <Screenshots page={page} runId={runId} />
                </Stack>
              </Card>
              <Grid gap="lg">
                <Grid.Col span={{ base: 12, md: 7 }}>
                  <Stack gap="lg">
                    <TextDifferences page={page} runId={runId} />
                    <Resources page={page} />
                  </Stack>
                </Grid.Col>
                <Grid.Col span={{ base: 12, md: 5 }}>
                  <Stack gap="lg">
                    <Notes page={page} />
                    <ReviewProgress item={item} />
                    <Rating item={item} />
                  </Stack>
                </Grid.Col>
              </Grid>
            </>
          )
        }
      </Loaded>
      {cursor.hasList && <ScoredPages crawlId={item.id} runId={runId} />}
    </>
  );
}

function Heading({ page }: { page: ScoredPage }) {
  const { slug } = useOrg();
  return (
    <Group justify="space-between" align="flex-start" gap="sm">
      <Box miw={0} flex="1 1 16rem" className="anywhere">
        <Title order={2} lineClamp={1}>
          {page.title || "Untitled page"}
        </Title>
        <Text size="sm" c="dimmed" lineClamp={2}>
          {page.url}
        </Text>
      </Box>
      <Group gap="md" fz="sm">
        <span>
          Screenshot <Score value={page.qa?.screenshotMatch} />
        </span>
        <span>
          Text <Score value={page.qa?.textMatch} />
        </span>
        <span>
          Works <Score value={page.qa?.behaviorMatch} />
        </span>
        <Verdict approved={page.approved} />
        <TextLink
          to="/orgs/$slug/items/$id"
          params={{ slug, id: page.crawl_id }}
          search={{ tab: "replay", url: page.url, ts: toTimestamp(page.ts) }}
        >
          Open in replay
        </TextLink>
      </Group>
    </Group>
  );
}
