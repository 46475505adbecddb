/** Lists the crawls of one workflow. */

import { Text } from "@mantine/core";
import { IconArchive } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { api } from "@/api/client";
import { bytes, count, dateTime, duration } from "@/lib/format";
import { useOrg } from "@/session/context";
import { StateAndConcerns } from "@/shared/items/Concerns";
import { SKIPPED } from "@/shared/items/crawlState";
import { type Item, savedSize } from "@/shared/items/item";
import type { Workflow } from "@/shared/workflows/draft";
import { PagedTable, useSorting } from "@/ui/DataTable";
import { TextLink } from "@/ui/links";
import { usePaging } from "@/ui/queryParams";
import { Empty } from "@/ui/states";

export function WorkflowCrawls({ workflow }: { workflow: Workflow }) {
  const { oid, slug } = useOrg();
  const sorting = useSorting("-started");
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls",
    { params: { path: { oid }, query: { cid: workflow.id, ...usePaging(), ...sorting } } },
    {
      placeholderData: keepPreviousData,
      refetchInterval: ({ state }) =>
        workflow.isCrawlRunning || state.data?.items.some((it) => !it.finished) ? 3000 : 30_000,
    },
  );
  return (
    <PagedTable
      label="Crawls"
      query={query}
      sorting={sorting}
      rowKey={(it) => it.id}
      columns={[
        {
          title: "Started",
          sortBy: "started",
          grow: true,
          cell: (it) => (
            <>
              <TextLink to="/orgs/$slug/items/$id" params={{ slug, id: it.id }} fw={500}>
                {dateTime(it.started)}
              </TextLink>
              {SKIPPED.includes(it.state) && (
                <Text size="xs" c="dimmed">
                  {it.stateReason}
                </Text>
              )}
              <Saved crawl={it} hiddenFrom="xs" />
            </>
          ),
        },
        { title: "State", cell: (it) => <StateAndConcerns item={it} /> },
        {
          title: "Started by",
          visibleFrom: "md",
          cell: (it) => (it.manual ? it.userName : "Schedule"),
        },
        {
          title: "Took",
          visibleFrom: "md",
          alignRight: true,
          cell: ({ started, finished, state }) =>
            finished &&
            !SKIPPED.includes(state) &&
            duration((Date.parse(finished) - Date.parse(started)) / 1000),
        },
        {
          title: "Pages",
          sortBy: "pageCount",
          visibleFrom: "xs",
          alignRight: true,
          cell: (it) => count(it.finished ? it.pageCount : it.stats.done),
        },
        {
          title: "Size",
          sortBy: "fileSize",
          visibleFrom: "xs",
          alignRight: true,
          cell: (it) => (
            <>
              {bytes(it.finished ? it.fileSize : it.stats.size)}
              <Saved crawl={it} />
            </>
          ),
        },
      ]}
      empty={
        <Empty title="No crawls yet" icon={IconArchive}>
          {workflow.nextRun
            ? `The first is due on ${dateTime(workflow.nextRun)}.`
            : "Each run of this workflow will be listed here."}
        </Empty>
      }
    />
  );
}

function Saved({ crawl, hiddenFrom }: { crawl: Item; hiddenFrom?: "xs" }) {
  const size = crawl.finished && savedSize(crawl);
  if (!size) return null;
  return (
    <Text size="xs" c="dimmed" hiddenFrom={hiddenFrom}>
      {bytes(size)} saved
    </Text>
  );
}
