/** Lists a collection's items, and lets a crawler add or remove some. */

import { Badge, Button, Group, Select, Stack, Text } from "@mantine/core";
import { IconArchive, IconPlus } from "@tabler/icons-react";
import { api } from "@/api/client";
import { bytes, count, dateTime } from "@/lib/format";
import { useOrg } from "@/session/context";
import type { Collection } from "@/shared/collections/collection";
import { collectionParams } from "@/shared/collections/collection";
import { SUCCESSFUL } from "@/shared/items/crawlState";
import { type Item, itemName } from "@/shared/items/item";
import { PagedTable, useSorting } from "@/ui/DataTable";
import { ROW_BUTTON } from "@/ui/forms";
import { TextLink } from "@/ui/links";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { Empty } from "@/ui/states";
import { Toolbar } from "@/ui/Toolbar";

/** Lists the collection's items, or with `?add=1` all those that could be added. */
export function CollectionItems({ collection }: { collection: Collection }) {
  const { oid, isCrawler } = useOrg();
  const [{ add, name }, change] = useQueryParams();
  const isAdding = isCrawler && !!add;
  const sorting = useSorting("-finished");
  const wanted = isAdding ? { state: SUCCESSFUL, name } : { collectionId: collection.id };
  const query = api.useQuery("get", "/api/orgs/{oid}/all-crawls", {
    params: { path: { oid }, query: { ...usePaging(), ...sorting, ...wanted } },
  });
  const about = isAdding
    ? "Choose from all your finished crawls and uploads. Each change is saved at once."
    : "An item that you remove from a collection stays in your archive.";
  return (
    <Stack>
      {isCrawler && (
        <Toolbar about={about}>
          {isAdding && <NameFilter />}
          <Button
            leftSection={!isAdding && <IconPlus size={16} />}
            onClick={() => change({ add: isAdding ? null : "1", name: null })}
          >
            {isAdding ? "Done" : "Add items"}
          </Button>
        </Toolbar>
      )}
      <PagedTable
        label={isAdding ? "Archived items" : "Items in this collection"}
        query={query}
        sorting={sorting}
        rowKey={(it) => it.id}
        empty={
          <Empty
            title={isAdding ? "No finished crawl or upload to add" : "This collection is empty"}
            icon={IconArchive}
          />
        }
        columns={[
          {
            title: "Item",
            grow: true,
            cell: (it) => (
              <Name item={it} marked={isAdding && it.collectionIds.includes(collection.id)} />
            ),
          },
          {
            title: "Pages",
            sortBy: "pageCount",
            visibleFrom: "md",
            alignRight: true,
            cell: (it) => count(it.pageCount),
          },
          {
            title: "Size",
            sortBy: "fileSize",
            visibleFrom: "md",
            alignRight: true,
            // The order is that of the stored size, and the collection's total is that of its download.
            cell: (it) => (
              <>
                {bytes(it.fileSize)}
                {it.fileSizeWithDeps !== it.fileSize && (
                  <Text size="xs" c="dimmed">
                    {bytes(it.fileSizeWithDeps)} to download
                  </Text>
                )}
              </>
            ),
          },
          {
            title: "Finished",
            sortBy: "finished",
            visibleFrom: "sm",
            cell: (it) => it.finished && dateTime(it.finished),
          },
          isCrawler && {
            title: "Actions",
            alignRight: true,
            cell: (it) => <AddOrRemoveButton item={it} collection={collection} />,
          },
        ]}
      />
    </Stack>
  );
}

function NameFilter() {
  const [{ name }, change] = useQueryParams();
  const { data } = api.useQuery("get", "/api/orgs/{oid}/all-crawls/search-values", {
    params: { path: { oid: useOrg().oid } },
  });
  return (
    <Select
      aria-label="Find by name"
      placeholder="Find by name"
      searchable
      clearable
      limit={50}
      nothingFoundMessage="No item has this name"
      data={data?.names}
      value={name ?? null}
      onChange={(it) => change({ name: it })}
    />
  );
}

function Name({ item, marked }: { item: Item; marked: boolean }) {
  const { slug } = useOrg();
  return (
    <>
      <Group gap="xs">
        <TextLink to="/orgs/$slug/items/$id" params={{ slug, id: item.id }} fw={500}>
          {itemName(item)}
        </TextLink>
        {marked && <Badge color="green">In this collection</Badge>}
      </Group>
      <Text size="xs" c="dimmed" lineClamp={1}>
        {item.type === "upload" ? "Upload" : item.firstSeed}
        {!SUCCESSFUL.includes(item.state) && " · left out of replay, as it has not succeeded"}
      </Text>
    </>
  );
}

function AddOrRemoveButton({ item, collection }: { item: Item; collection: Collection }) {
  const isIn = item.collectionIds.includes(collection.id);
  const move = api.useMutation(
    "post",
    `/api/orgs/{oid}/collections/{coll_id}/${isIn ? "remove" : "add"}`,
  );
  const label = isIn ? "Remove" : "Add";
  // Not `loading`: that disables it, and the keyboard would lose its place in the list.
  return (
    <Button
      {...ROW_BUTTON}
      w={80}
      aria-label={`${label} ${itemName(item)}`}
      onClick={() =>
        move.mutate({ params: collectionParams(collection), body: { crawlIds: [item.id] } })
      }
    >
      {label}
    </Button>
  );
}
