/** Lists the organisation's collections, and lets a crawler create one. */

import { Box, Group, Select, Text, TextInput } from "@mantine/core";
import { IconBooks, IconPlus } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { api } from "@/api/client";
import { bytes, count, date } from "@/lib/format";
import { useOrg } from "@/session/context";
import { RestoredNotice, useKeptForm } from "@/session/keptForm";
import { Cover } from "@/shared/collections/Cover";
import { ACCESS, type Access, AccessBadge, type Collection } from "@/shared/collections/collection";
import { PagedTable, useSorting } from "@/ui/DataTable";
import { DialogButton, Form, REQUIRED } from "@/ui/forms";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { SearchFilter } from "@/ui/SearchFilter";
import { Empty } from "@/ui/states";

const SHARING = [
  { value: "any", label: "Any sharing" },
  ...Object.entries(ACCESS).map(([value, { label }]) => ({ value, label })),
];

export default function Collections() {
  const { oid, slug, org, isCrawler } = useOrg();
  const [{ q, access }, change] = useQueryParams();
  const sorting = useSorting("-modified");
  const wanted = { namePrefix: q, access: access as Access | undefined };
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/collections",
    { params: { path: { oid }, query: { ...usePaging(), ...sorting, ...wanted } } },
    { placeholderData: keepPreviousData },
  );
  const figure = (title: string, sortBy: "crawlCount" | "pageCount" | "totalSize", as = count) =>
    ({
      title,
      sortBy,
      visibleFrom: "md",
      alignRight: true,
      cell: (it: Collection) => as(it[sortBy]),
    }) as const;
  return (
    <Page
      title="Collections"
      actions={
        <>
          {org.enablePublicProfile && (
            <ButtonLink to="/explore/$slug" params={{ slug }} variant="default">
              Public gallery
            </ButtonLink>
          )}
          {isCrawler && (
            <DialogButton label="New collection" leftSection={<IconPlus size={16} />}>
              {() => <NewCollection />}
            </DialogButton>
          )}
        </>
      }
    >
      <Group>
        <SearchFilter name="q" label="Name starts with" />
        <Select
          aria-label="Sharing"
          w={160}
          data={SHARING}
          value={access ?? "any"}
          onChange={(it) => change({ access: it === "any" ? null : it })}
        />
      </Group>
      <PagedTable
        label="Collections"
        query={query}
        sorting={sorting}
        rowKey={(it) => it.id}
        empty={
          q || access ? (
            <Empty title="No collection matches" icon={IconBooks} />
          ) : (
            <Empty title="No collections yet" icon={IconBooks}>
              A collection brings archived items together, to replay, download and publish as one.
            </Empty>
          )
        }
        columns={[
          { title: "Name", sortBy: "name", grow: true, cell: (it) => <Name collection={it} /> },
          { title: "Sharing", cell: (it) => <AccessBadge access={it.access} /> },
          figure("Items", "crawlCount"),
          figure("Pages", "pageCount"),
          figure("Size", "totalSize", bytes),
          {
            title: "Changed",
            sortBy: "modified",
            visibleFrom: "sm",
            cell: (it) => date(it.modified),
          },
        ]}
      />
    </Page>
  );
}

function Name({ collection }: { collection: Collection }) {
  const { slug } = useOrg();
  return (
    <Group wrap="nowrap">
      <Box flex="0 0 72px" bdrs="sm" visibleFrom="xs" style={{ overflow: "hidden" }}>
        <Cover collection={collection} />
      </Box>
      <div>
        <TextLink to="/orgs/$slug/collections/$id" params={{ slug, id: collection.id }} fw={500}>
          {collection.name}
        </TextLink>
        <Text size="xs" c="dimmed" lineClamp={1}>
          {collection.caption}
        </Text>
      </div>
    </Group>
  );
}

function NewCollection() {
  const { oid, slug } = useOrg();
  const navigate = useNavigate();
  const { form, markSaved, ...kept } = useKeptForm("collection.new", { name: "", caption: "" });
  const create = api.useMutation("post", "/api/orgs/{oid}/collections", {
    meta: { inlineError: true },
    onSuccess({ id }) {
      markSaved();
      return navigate({
        to: "/orgs/$slug/collections/$id",
        params: { slug, id },
        search: { tab: "items", add: "1" },
      });
    },
  });
  return (
    <Form
      action="Create"
      saving={create}
      onSubmit={form.onSubmit((body) => create.mutate({ params: { path: { oid } }, body }))}
    >
      <RestoredNotice {...kept} />
      <TextInput label="Name" data-autofocus {...REQUIRED} {...form.getInputProps("name")} />
      <TextInput label="Summary" description="Optional." {...form.getInputProps("caption")} />
      <Text size="sm" c="dimmed">
        It stays private until you share it.
      </Text>
    </Form>
  );
}
