/** Lists the organisation's workflows. */

import { Badge, Box, Button, Group, Select, Text } from "@mantine/core";
import { IconPlus, IconRoute } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { api } from "@/api/client";
import { bytes, count, dateTime } from "@/lib/format";
import { useOrg } from "@/session/context";
import { StateBadge } from "@/shared/items/crawlState";
import { type Workflow, workflowName } from "@/shared/workflows/draft";
import { PagedTable, useSorting } from "@/ui/DataTable";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { SearchFilter } from "@/ui/SearchFilter";
import { Empty } from "@/ui/states";
import { RunButton } from "./RunButton";

const KINDS = [
  { value: "running", label: "Crawling now", query: { isCrawlRunning: true } },
  { value: "scheduled", label: "Scheduled", query: { schedule: true } },
  { value: "unscheduled", label: "Not scheduled", query: { schedule: false } },
  {
    value: "failed",
    label: "Last crawl failed",
    query: { lastCrawlState: ["failed", "failed_not_logged_in"] },
  },
];

export default function Workflows() {
  const { oid, slug, isCrawler } = useOrg();
  const [{ q, show, tag }, change] = useQueryParams();
  const sorting = useSorting("-modified");
  const path = { oid };
  const wanted = { search: q, tag: tag ? [tag] : undefined };
  const kind = KINDS.find((it) => it.value === show);
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawlconfigs",
    { params: { path, query: { ...usePaging(), ...sorting, ...wanted, ...kind?.query } } },
    {
      placeholderData: keepPreviousData,
      refetchInterval: ({ state }) =>
        state.data?.items.some((it) => it.isCrawlRunning) ? 3000 : 30_000,
    },
  );
  const tags = api.useQuery("get", "/api/orgs/{oid}/crawlconfigs/tags", { params: { path } }).data;
  const isFiltered = !!(q || kind || tag);
  const add = isCrawler && (
    <ButtonLink
      to="/orgs/$slug/workflows/new"
      params={{ slug }}
      leftSection={<IconPlus size={16} />}
    >
      New workflow
    </ButtonLink>
  );
  const choice = (name: string, label: string, value?: string) => ({
    "aria-label": label,
    value: value ?? null,
    onChange: (chosen: string | null) => change({ [name]: chosen }),
    clearable: true,
    flex: "1 1 9rem",
    maw: { sm: 200 },
  });
  return (
    <Page title="Workflows" about="What to crawl, how, and when." actions={add}>
      {(isFiltered || query.data?.total !== 0) && (
        <Group gap="xs">
          <SearchFilter name="q" label="Find by name or first seed" maxLength={200} />
          <Select placeholder="All workflows" data={KINDS} {...choice("show", "Show", show)} />
          {!!tags?.length && (
            <Select
              placeholder="Any tag"
              data={tags}
              searchable
              limit={100}
              {...choice("tag", "Tag", tag)}
            />
          )}
        </Group>
      )}
      <PagedTable
        label="Workflows"
        query={query}
        sorting={sorting}
        rowKey={(it) => it.id}
        columns={[
          { title: "Name", sortBy: "name", grow: true, cell: (it) => <Name workflow={it} /> },
          { title: "Last crawl", sortBy: "lastRun", visibleFrom: "sm", cell: lastCrawl },
          {
            title: "Next run",
            visibleFrom: "md",
            cell: (it) => (it.nextRun ? dateTime(it.nextRun) : dimmed("Not scheduled")),
          },
          { title: "Size", visibleFrom: "lg", alignRight: true, cell: (it) => bytes(it.totalSize) },
          {
            title: "Changed",
            sortBy: "modified",
            visibleFrom: "lg",
            cell: (it) => dateTime(it.modified),
          },
          isCrawler && {
            title: "Crawl",
            alignRight: true,
            cell: (it) => <RunButton workflow={it} inList />,
          },
        ]}
        empty={
          isFiltered ? (
            <Empty
              title="No workflow matches"
              action={
                <Button variant="default" onClick={() => change({ q: "", show: "", tag: "" })}>
                  Clear the filters
                </Button>
              }
            />
          ) : (
            <Empty title="No workflows yet" icon={IconRoute}>
              A workflow holds the addresses and settings for a crawl, so that it can be run again,
              by hand or on a schedule.
            </Empty>
          )
        }
      />
    </Page>
  );
}

const dimmed = (text: string) => (
  <Text inherit c="dimmed">
    {text}
  </Text>
);

function lastCrawl({ lastCrawlState, lastCrawlConcerns, lastRun }: Workflow) {
  if (!lastCrawlState || !lastRun) return dimmed("None yet");
  return (
    <>
      <StateBadge state={lastCrawlState} hasConcerns={!!lastCrawlConcerns?.length} />
      <Box fz="xs">{dimmed(dateTime(lastRun))}</Box>
    </>
  );
}

function Name({ workflow }: { workflow: Workflow }) {
  const { id, firstSeed, seedCount, tags, lastCrawlState, lastCrawlConcerns } = workflow;
  return (
    <>
      <Group gap="2px 8px">
        <TextLink to="/orgs/$slug/workflows/$id" params={{ slug: useOrg().slug, id }} fw={500}>
          {workflowName(workflow)}
        </TextLink>
        {tags.slice(0, 3).map((it) => (
          <Badge key={it} color="gray" size="sm" visibleFrom="md">
            {it.length > 24 ? `${it.slice(0, 24)}…` : it}
          </Badge>
        ))}
      </Group>
      <Text size="xs" c="dimmed" lineClamp={1}>
        {firstSeed}
        {seedCount > 1 && ` and ${count(seedCount - 1)} more`}
      </Text>
      <Box hiddenFrom="sm">
        {lastCrawlState && (
          <StateBadge state={lastCrawlState} hasConcerns={!!lastCrawlConcerns?.length} />
        )}
      </Box>
    </>
  );
}
