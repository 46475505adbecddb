/** Shows a crawl's QA tab, where runs are started and their results are read. */

import { Button, SimpleGrid, Stack } from "@mantine/core";
import { IconChecklist } from "@tabler/icons-react";
import { api } from "@/api/client";
import { useOrg } from "@/session/context";
import { ACTIVE, SUCCESSFUL } from "@/shared/items/crawlState";
import type { Item } from "@/shared/items/item";
import { useQueryParams } from "@/ui/queryParams";
import { Empty, Loaded } from "@/ui/states";
import { Histograms } from "./Histograms";
import { Rating } from "./Rating";
import { ReviewProgress } from "./ReviewProgress";
import { RunCard } from "./RunCard";
import { useCrawlPath, useRuns } from "./runs";
import { ScoredPages } from "./ScoredPages";

export function QaTab({ item }: { item: Item }) {
  if (item.type === "crawl" && SUCCESSFUL.includes(item.state)) return <Results item={item} />;
  return (
    <Empty title="There is nothing to check" icon={IconChecklist}>
      {item.type !== "crawl"
        ? "QA compares a crawl's replay with what the crawler saw, so it is not offered for uploads."
        : ACTIVE.includes(item.state)
          ? "QA can start once this crawl has finished."
          : "QA needs a crawl that was completed or stopped."}
    </Empty>
  );
}

function Results({ item }: { item: Item }) {
  const { isCrawler, mayAdd } = useOrg();
  const [address] = useQueryParams();
  const query = useRuns(item.id);
  return (
    <Loaded query={query}>
      {(runs) => {
        const run = runs.find((it) => it.id === address.run) ?? runs[0];
        const mayStart = mayAdd && runs.every((it) => it.finished);
        const start = mayStart && <Start crawlId={item.id} isFirst={!run} />;
        const hasScores = run && run.state !== "canceled" && !!run.stats.done;
        return (
          <Stack gap="lg">
            {run ? (
              <RunCard crawlId={item.id} run={run} runs={runs} start={start} />
            ) : (
              <Empty title="This crawl has not been checked" icon={IconChecklist} action={start}>
                A QA run replays every page from the archive alone, and scores how well its picture
                and its text match the capture. It uses no storage or minutes.
              </Empty>
            )}
            {hasScores && <Histograms crawlId={item.id} run={run} />}
            <SimpleGrid cols={{ base: 1, md: run ? 2 : 1 }} spacing="lg">
              {run && <ReviewProgress item={item} />}
              <Rating item={item} />
            </SimpleGrid>
            {hasScores && isCrawler && <ScoredPages crawlId={item.id} runId={run.id} />}
          </Stack>
        );
      }}
    </Loaded>
  );
}

function Start({ crawlId, isFirst }: { crawlId: string; isFirst: boolean }) {
  const path = useCrawlPath(crawlId);
  const [, change] = useQueryParams();
  const start = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/qa/start", {
    onSuccess: () => change({ run: null }),
  });
  return (
    <Button
      variant={isFirst ? "filled" : "default"}
      loading={start.isPending}
      onClick={() => start.mutate({ params: { path } })}
    >
      {isFirst ? "Start QA" : "Run again"}
    </Button>
  );
}
