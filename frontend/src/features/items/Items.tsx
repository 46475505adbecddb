/** Lists the organisation's crawls and uploads. */

import { Badge, Button, Group, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconArchive, IconUpload } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { api } from "@/api/client";
import { bytes, count, dateTime } from "@/lib/format";
import { useOrg } from "@/session/context";
import { StateAndConcerns } from "@/shared/items/Concerns";
import { type Item, itemName, JOB_NAMES } from "@/shared/items/item";
import { PagedTable, useSorting } from "@/ui/DataTable";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { Empty } from "@/ui/states";
import { Filters, STATES } from "./Filters";
import { ItemMenu } from "./ItemMenu";
import { UploadDialog } from "./UploadDialog";

export default function Items() {
  const { oid, slug, mayAdd } = useOrg();
  const [{ type, state, tags, name, seed }] = useQueryParams();
  const [uploading, upload] = useDisclosure();
  const sorting = useSorting("-started");
  const filters = {
    crawlType: type as "crawl" | "upload" | undefined,
    state: STATES[state ?? ""],
    tag: tags?.split("\n"),
    name,
    firstSeed: seed,
  };
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/all-crawls",
    { params: { path: { oid }, query: { ...usePaging(), ...sorting, ...filters } } },
    {
      placeholderData: keepPreviousData,
      refetchInterval: ({ state }) => (state.data?.items.some((it) => !it.finished) ? 3000 : false),
    },
  );
  const isFiltered = Object.values(filters).some(Boolean);
  return (
    <Page
      title="Archived items"
      about="Every crawl and upload."
      actions={
        mayAdd && (
          <Button leftSection={<IconUpload size={16} />} onClick={upload.open}>
            Upload
          </Button>
        )
      }
    >
      {(isFiltered || !!query.data?.total) && <Filters />}
      <PagedTable
        label="Archived items"
        query={query}
        sorting={sorting}
        rowKey={(it) => it.id}
        columns={[
          { title: "Name", grow: true, cell: (it) => <Name item={it} /> },
          {
            title: "State",
            cell: (it) =>
              it.damagedFiles?.length ? (
                <Badge color="red">Damaged</Badge>
              ) : it.type === "upload" ? (
                <Badge color={it.damage.length ? "yellow" : "gray"}>
                  {it.damage.length ? "Uploaded with faults" : "Uploaded"}
                </Badge>
              ) : (
                <StateAndConcerns item={it} />
              ),
          },
          {
            title: "Date",
            sortBy: "started",
            visibleFrom: "md",
            cell: (it) => dateTime(it.started),
          },
          {
            title: "Pages",
            sortBy: "pageCount",
            visibleFrom: "xs",
            alignRight: true,
            cell: (it) => count(it.pageCount),
          },
          {
            title: "Size",
            sortBy: "fileSize",
            visibleFrom: "xs",
            alignRight: true,
            cell: (it) => bytes(it.fileSize || it.stats.size),
          },
          { title: "Actions", alignRight: true, cell: (it) => <ItemMenu item={it} withDownload /> },
        ]}
        empty={
          isFiltered ? (
            <Empty title="No item matches these filters" />
          ) : (
            <Empty
              icon={IconArchive}
              title="Nothing is archived yet"
              action={
                mayAdd && (
                  <ButtonLink variant="default" to="/orgs/$slug/workflows/new" params={{ slug }}>
                    Crawl a site
                  </ButtonLink>
                )
              }
            >
              Crawls and uploaded WACZ or WARC files appear here.
            </Empty>
          )
        }
      />
      {uploading && <UploadDialog onClose={upload.close} />}
    </Page>
  );
}

function Name({ item }: { item: Item }) {
  const { slug } = useOrg();
  return (
    <>
      <Group gap={6}>
        <TextLink to="/orgs/$slug/items/$id" params={{ slug, id: item.id }} fw={500} lineClamp={2}>
          {itemName(item)}
        </TextLink>
        {item.jobKind && (
          <Badge color="blue" size="sm" fw={500}>
            {JOB_NAMES[item.jobKind]}
          </Badge>
        )}
        {item.tags.slice(0, 5).map((it) => (
          <Badge key={it} color="gray" size="sm" fw={500}>
            {it}
          </Badge>
        ))}
      </Group>
      {itemName(item) !== item.firstSeed && (
        <Text size="xs" c="dimmed" lineClamp={1}>
          {item.firstSeed}
        </Text>
      )}
    </>
  );
}
