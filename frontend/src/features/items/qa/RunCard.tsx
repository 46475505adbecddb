/** Shows one QA run's progress, and offers to stop or delete it. */

import { Button, Progress, Select, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { api } from "@/api/client";
import { count, dateTime, duration } from "@/lib/format";
import { useOrg } from "@/session/context";
import { explainState, StateBadge } from "@/shared/items/crawlState";
import { DamageAlert } from "@/shared/items/DamageAlert";
import { confirm } from "@/ui/confirm";
import { Facts } from "@/ui/Facts";
import { ButtonLink } from "@/ui/links";
import { Section } from "@/ui/Page";
import { useQueryParams } from "@/ui/queryParams";
import { type Run, useCrawlPath } from "./runs";

type Props = { crawlId: string; run: Run; runs: Run[]; start: ReactNode };

export function RunCard({ crawlId, run, runs, start }: Props) {
  const { slug, isCrawler } = useOrg();
  const [{ order, show }, change] = useQueryParams();
  const { done = 0, found = 0 } = run.stats;
  const isCancelled = run.state === "canceled";
  const why = isCancelled
    ? "A cancelled run keeps no scores."
    : explainState(run.state, run.stateReason);
  const label = (it: Run, index: number) =>
    `Run ${runs.length - index}, ${it.finished ? dateTime(it.started) : "in progress"}`;
  const actions = (
    <>
      {runs.length > 1 && (
        <Select
          aria-label="Run"
          w={240}
          data={runs.map((it, index) => ({ value: it.id, label: label(it, index) }))}
          value={run.id}
          allowDeselect={false}
          onChange={(id) => change({ run: id })}
        />
      )}
      {isCrawler && <StopOrDeleteButton key={run.id} crawlId={crawlId} run={run} />}
      {start}
      {isCrawler && done > 0 && !isCancelled && (
        <ButtonLink
          to="/orgs/$slug/items/$id/review/$runId"
          params={{ slug, id: crawlId, runId: run.id }}
          search={{ order, show }}
        >
          Review pages
        </ButtonLink>
      )}
    </>
  );
  return (
    <Section title="QA run" actions={actions}>
      <Facts
        facts={{
          State: <StateBadge state={run.state} />,
          "Pages replayed": found ? `${count(done)} of ${count(found)}` : "None",
          Started: `${dateTime(run.started)}${run.userName ? ` by ${run.userName}` : ""}`,
          "Crawl time used": !!run.finished && duration(run.crawlExecSeconds),
        }}
      />
      <DamageAlert files={run.damagedFiles} />
      {(why || !run.finished) && (
        <Stack gap="xs">
          {!run.finished && (
            <Progress value={found ? (100 * done) / found : 0} aria-label="Pages replayed" />
          )}
          <Text size="sm" c="dimmed">
            {why ?? "Scores appear as pages are replayed. You can leave this page."}
          </Text>
        </Stack>
      )}
    </Section>
  );
}

function StopOrDeleteButton({ crawlId, run }: { crawlId: string; run: Run }) {
  const params = { path: useCrawlPath(crawlId) };
  const stop = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/qa/stop", {
    meta: { successMessage: "The run is stopping. It keeps the scores so far." },
  });
  const remove = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/qa/delete", {
    meta: { successMessage: "The QA run is deleted." },
  });
  const askToDelete = () =>
    confirm({
      title: "Delete this QA run?",
      text: "Its scores and its pictures of the replay are deleted. Verdicts, notes and the rating are kept.",
      action: "Delete",
      onConfirm: () => remove.mutate({ params, body: { qa_run_ids: [run.id] } }),
    });
  return run.finished ? (
    <Button variant="default" loading={remove.isPending} onClick={askToDelete}>
      Delete run
    </Button>
  ) : (
    <Button
      variant="default"
      loading={stop.isPending || stop.isSuccess}
      onClick={() => stop.mutate({ params })}
    >
      Stop QA
    </Button>
  );
}
