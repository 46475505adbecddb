/** Lists all organisations' active crawls, and lets the superuser stop one. */

import { Button, Group, Text } from "@mantine/core";
import { IconZzz } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { api } from "@/api/client";
import { count, dateTime } from "@/lib/format";
import { useUser } from "@/session/context";
import { StateBadge } from "@/shared/items/crawlState";
import { type Item, itemName } from "@/shared/items/item";
import { confirm } from "@/ui/confirm";
import { PagedTable, useSorting } from "@/ui/DataTable";
import { ROW_BUTTON } from "@/ui/forms";
import { TextLink } from "@/ui/links";
import { usePaging } from "@/ui/queryParams";
import { Empty } from "@/ui/states";

export function RunningCrawls() {
  const sorting = useSorting("-started");
  const query = api.useQuery(
    "get",
    "/api/orgs/all/crawls",
    { params: { query: { ...usePaging(), ...sorting } } },
    { placeholderData: keepPreviousData, refetchInterval: 5000 },
  );
  return (
    <PagedTable
      label="Running crawls"
      query={query}
      sorting={sorting}
      rowKey={(it) => it.id}
      empty={<Empty title="No crawl is running, waiting or paused" icon={IconZzz} />}
      columns={[
        { title: "Crawl", grow: true, cell: (it) => <Name crawl={it} /> },
        {
          title: "Pages",
          visibleFrom: "sm",
          alignRight: true,
          cell: ({ stats }) => `${count(stats.done)} of ${count(stats.found)}`,
        },
        { title: "Workers", visibleFrom: "lg", alignRight: true, cell: (it) => it.scale },
        {
          title: "Started",
          visibleFrom: "md",
          sortBy: "started",
          cell: (it) => dateTime(it.started),
        },
        { title: "Actions", alignRight: true, cell: (it) => <StopButton crawl={it} /> },
      ]}
    />
  );
}

function Name({ crawl }: { crawl: Item }) {
  const org = useUser().orgs.find((it) => it.id === crawl.oid);
  return (
    <>
      <Group gap="xs">
        {org ? (
          <TextLink to="/orgs/$slug/items/$id" params={{ slug: org.slug, id: crawl.id }} fw={500}>
            {itemName(crawl)}
          </TextLink>
        ) : (
          itemName(crawl)
        )}
        <StateBadge state={crawl.state} />
      </Group>
      <Text size="xs" c="dimmed">
        {org?.name}
      </Text>
    </>
  );
}

function StopButton({ crawl }: { crawl: Item }) {
  const stop = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/stop");
  const ask = () =>
    confirm({
      title: `Stop ${itemName(crawl)}?`,
      text: "It keeps what it has captured, and cannot be resumed.",
      action: "Stop",
      onConfirm: () => stop.mutate({ params: { path: { oid: crawl.oid, crawl_id: crawl.id } } }),
    });
  if (crawl.stopping) return "Stopping";
  return (
    <Button {...ROW_BUTTON} aria-label={`Stop ${itemName(crawl)}`} onClick={ask}>
      Stop
    </Button>
  );
}
