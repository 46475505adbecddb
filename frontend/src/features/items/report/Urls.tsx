/** Lists a crawl's URLs with their outcomes. */

import { Badge, Button, Group, Select, Stack, Text } from "@mantine/core";
import { IconX } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { download } from "@/api/token";
import { bytes } from "@/lib/format";
import { useOrg } from "@/session/context";
import { type Item, itemPathParams } from "@/shared/items/item";
import { PagedTable } from "@/ui/DataTable";
import { TextLink } from "@/ui/links";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { SearchFilter } from "@/ui/SearchFilter";
import { Empty } from "@/ui/states";
import { OUTCOMES, reasonLabel } from "./outcomes";

export function Urls({ item }: { item: Item }) {
  const [{ search, outcome, host, mime, status, reason, sitemap }, change] = useQueryParams();
  const outcomes = outcome ? [outcome] : sitemap ? ["failed", "skipped", "queued"] : undefined;
  const filters = {
    search,
    outcome: outcomes,
    host,
    mime,
    reason,
    status: Number(status) || undefined,
    inSitemap: sitemap ? true : undefined,
  };
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls/{crawl_id}/urls",
    { params: { path: itemPathParams(item), query: { ...usePaging(50), ...filters } } },
    { placeholderData: keepPreviousData, refetchInterval: item.finished ? false : 15_000 },
  );
  const given = Object.entries(filters)
    .filter(([, it]) => it)
    .map(([name, it]) => [name, String(it)]);
  const csv = `/api/orgs/${item.oid}/crawls/${item.id}/urls?${new URLSearchParams([["format", "csv"], ...given])}`;
  const chips = {
    host,
    mime,
    status,
    reason: reason && reasonLabel(reason),
    sitemap: sitemap && "In a sitemap",
  };
  return (
    <Stack gap="sm">
      <Group gap="xs">
        <SearchFilter name="search" label="Find a URL" />
        {Object.entries(chips).map(
          ([name, text]) =>
            text && (
              <Button
                key={name}
                variant="light"
                maw={260}
                rightSection={<IconX size={14} />}
                aria-label={`Remove the filter ${text}`}
                onClick={() => change({ [name]: null })}
              >
                {text}
              </Button>
            ),
        )}
        <Select
          aria-label="Outcome"
          placeholder="Any outcome"
          w={160}
          clearable
          data={Object.entries(OUTCOMES).map(([value, [label]]) => ({ value, label }))}
          value={outcome ?? null}
          onChange={(it) => change({ outcome: it })}
        />
        <Button variant="default" onClick={() => download(csv)}>
          Download CSV
        </Button>
      </Group>
      <PagedTable
        label="URLs"
        query={query}
        rowKey={(_, index) => index}
        columns={[
          { title: "URL", grow: true, cell: (it) => <Address row={it} item={item} /> },
          {
            title: "Outcome",
            cell: ({ outcome }) => (
              <Badge color={OUTCOMES[outcome][1]}>{OUTCOMES[outcome][0]}</Badge>
            ),
          },
          { title: "Status", visibleFrom: "md", alignRight: true, cell: (it) => it.status || "" },
          {
            title: "Size",
            visibleFrom: "md",
            alignRight: true,
            cell: (it) => (it.status ? bytes(it.bytes) : ""),
          },
        ]}
        empty={<Empty title="No URL matches" />}
      />
    </Stack>
  );
}

function Address({ row, item }: { row: Schemas["UrlAccount"]; item: Item }) {
  const { slug } = useOrg();
  const notes = [
    row.reason && reasonLabel(row.reason),
    row.detail,
    row.inSitemap && "In a sitemap",
    row.via && `Found on ${row.via}`,
  ];
  return (
    <>
      {row.pageId && row.outcome === "captured" ? (
        <TextLink
          to="/orgs/$slug/items/$id"
          params={{ slug, id: item.id }}
          search={{ tab: "replay", url: row.url }}
        >
          {row.url}
        </TextLink>
      ) : (
        row.url
      )}
      <Text size="xs" c="dimmed">
        {notes.filter(Boolean).join(" · ")}
      </Text>
    </>
  );
}
