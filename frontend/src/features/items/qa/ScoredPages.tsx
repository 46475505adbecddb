/** Lists a QA run's pages with their scores and verdicts. */

import { Badge, Box, Group, Select, Stack, Text, Title } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { count } from "@/lib/format";
import { useOrg } from "@/session/context";
import { Thumbnail } from "@/shared/pages/Thumbnail";
import { type Column, PagedTable } from "@/ui/DataTable";
import { TextLink } from "@/ui/links";
import { useQueryParams } from "@/ui/queryParams";
import { Empty } from "@/ui/states";
import { Score, Verdict } from "./badges";
import { FILTERS, ORDERS, type ScoredPage, usePageList } from "./pageList";

type Props = { crawlId: string; runId: string };

const choices = (all: { value: string; label: string }[]) =>
  all.map(({ value, label }) => ({ value, label }));

export function ScoredPages({ crawlId, runId }: Props) {
  const { slug } = useOrg();
  const [address, change] = useQueryParams();
  const { order, show, page, options } = usePageList(crawlId, runId);
  const query = useQuery({ ...options(page), placeholderData: keepPreviousData });
  const named = (it: ScoredPage) => (
    <Group wrap="nowrap" gap="md">
      <Box w={80} flex="none" visibleFrom="md">
        <Thumbnail crawlId={crawlId} page={it} />
      </Box>
      <Box miw={0}>
        <TextLink
          to="/orgs/$slug/items/$id/review/$runId"
          params={{ slug, id: crawlId, runId }}
          search={{ order: address.order, show: address.show, page: address.page, at: it.id }}
          lineClamp={2}
          fw={500}
        >
          {it.title || it.url}
        </TextLink>
        <Text size="xs" c="dimmed" lineClamp={1}>
          {it.url}
        </Text>
        {it.id === address.at && <Badge size="sm">Shown above</Badge>}
      </Box>
    </Group>
  );
  const columns: Column<ScoredPage>[] = [
    { title: "Page", grow: true, cell: named },
    { title: "Screenshot", cell: (it) => <Score value={it.qa?.screenshotMatch} /> },
    { title: "Text", cell: (it) => <Score value={it.qa?.textMatch} /> },
    { title: "Works", cell: (it) => <Score value={it.qa?.behaviorMatch} /> },
    { title: "Verdict", visibleFrom: "xs", cell: (it) => <Verdict approved={it.approved} /> },
    {
      title: "Notes",
      visibleFrom: "md",
      alignRight: true,
      cell: (it) => (it.notes.length ? count(it.notes.length) : ""),
    },
  ];
  return (
    <Stack gap="sm">
      <Group gap="xs">
        <Title order={2} flex="999 1 16rem">
          Pages
        </Title>
        <Select
          aria-label="Show"
          flex="1 1 10rem"
          data={choices(FILTERS)}
          value={show}
          allowDeselect={false}
          onChange={(it) => change({ show: it, at: null })}
        />
        <Select
          aria-label="Order"
          flex="1 1 13rem"
          data={choices(ORDERS)}
          value={order}
          allowDeselect={false}
          onChange={(it) => change({ order: it, at: null })}
        />
      </Group>
      <PagedTable
        label="Scored pages"
        query={query}
        columns={columns}
        rowKey={(it) => it.id}
        empty={
          <Empty title="No pages to show">
            {address.show || address.order
              ? "No page of this run fits. Try all pages, worst first."
              : "This run has not scored any page."}
          </Empty>
        }
      />
    </Stack>
  );
}
