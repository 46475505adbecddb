/** Lists the most recent items on the dashboard. */

import { Group, Stack, Title } from "@mantine/core";
import { api } from "@/api/client";
import { bytes, count, dateTime } from "@/lib/format";
import { useOrg } from "@/session/context";
import { StateAndConcerns } from "@/shared/items/Concerns";
import { FAILED, SUCCESSFUL } from "@/shared/items/crawlState";
import { type Item, itemName } from "@/shared/items/item";
import { DataTable } from "@/ui/DataTable";
import { TextLink } from "@/ui/links";

const LATEST = {
  state: [...SUCCESSFUL, ...FAILED],
  sortBy: "finished",
  sortDirection: -1,
  pageSize: 5,
};

export function useLatestItems() {
  return api.useQuery("get", "/api/orgs/{oid}/all-crawls", {
    params: { path: { oid: useOrg().oid }, query: LATEST },
  });
}

export function LatestItems({ items }: { items: Item[] }) {
  const { slug } = useOrg();
  const link = (it: Item) => (
    <TextLink to="/orgs/$slug/items/$id" params={{ slug, id: it.id }} fw={500} lineClamp={2}>
      {itemName(it)}
    </TextLink>
  );
  return (
    <Stack gap="xs">
      <Group justify="space-between">
        <Title order={2}>Latest items</Title>
        <TextLink to="/orgs/$slug/items" params={{ slug }} fz="sm">
          All archived items
        </TextLink>
      </Group>
      <DataTable
        label="Latest items"
        rows={items}
        rowKey={(it) => it.id}
        columns={[
          { title: "Name", grow: true, cell: link },
          { title: "State", cell: (it) => <StateAndConcerns item={it} /> },
          {
            title: "Finished",
            visibleFrom: "sm",
            cell: (it) => it.finished && dateTime(it.finished),
          },
          {
            title: "Pages",
            visibleFrom: "md",
            alignRight: true,
            cell: (it) => count(it.pageCount),
          },
          { title: "Size", visibleFrom: "xs", alignRight: true, cell: (it) => bytes(it.fileSize) },
        ]}
      />
    </Stack>
  );
}
