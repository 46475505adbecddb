/** Searches the text of the organisation's archived pages. */

import { Alert, Card, Group, Mark, Select, Stack, Text } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { Fragment } from "react";
import { api, type Schemas } from "@/api/client";
import { dateTime, plural } from "@/lib/format";
import { useOrg } from "@/session/context";
import { toTimestamp } from "@/shared/replay/archive";
import { Pager } from "@/ui/DataTable";
import { TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { SearchFilter } from "@/ui/SearchFilter";
import { Empty, Loaded } from "@/ui/states";

export default function Search() {
  const { oid } = useOrg();
  const [{ q = "", collection }, change] = useQueryParams();
  const collections = api.useQuery("get", "/api/orgs/{oid}/collections", {
    params: { path: { oid }, query: { pageSize: 1000 } },
  }).data?.items;
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/search",
    { params: { path: { oid }, query: { ...usePaging(20), q, collectionId: collection } } },
    {
      enabled: !!q,
      placeholderData: keepPreviousData,
      refetchInterval: ({ state }) => (state.data?.indexing ? 2000 : false),
    },
  );
  return (
    <Page title="Search" about="The text of every archived page.">
      <Group gap="xs">
        <SearchFilter name="q" label="Words, or a “phrase” in quotes" autoFocus maxLength={500} />
        {!!collections?.length && (
          <Select
            aria-label="Collection"
            placeholder="Everything"
            clearable
            searchable
            limit={50}
            data={collections.map((it) => ({ value: it.id, label: it.name }))}
            value={collection ?? null}
            onChange={(it) => change({ collection: it })}
          />
        )}
      </Group>
      {q ? (
        <Loaded query={query}>
          {({ items, indexing, ...window }) => (
            <Stack gap="sm">
              {indexing && (
                <Alert color="blue" role="note">
                  Some archives are still being indexed, so there may be more.
                </Alert>
              )}
              {window.total ? (
                <Card>
                  <Stack gap="lg">
                    <Text size="sm" c="dimmed" role="status">
                      {plural(window.total, "page")}
                    </Text>
                    {items.map((it) => (
                      <Hit key={`${it.crawl_id} ${it.ts} ${it.url}`} hit={it} />
                    ))}
                  </Stack>
                </Card>
              ) : (
                <Empty title="No page has all these words">
                  Whole words are matched, so “otter” does not find “otters”.
                </Empty>
              )}
              <Pager {...window} />
            </Stack>
          )}
        </Loaded>
      ) : (
        <Empty icon={IconSearch} title="Search your archives">
          Case and accents are ignored. A crawl can be searched once it has ended or paused.
        </Empty>
      )}
    </Page>
  );
}

function Hit({
  hit,
}: {
  hit: Omit<Schemas["SearchHit"], "highlights"> & { highlights: number[][] };
}) {
  const { slug } = useOrg();
  const letters = [...hit.snippet];
  const part = (start?: number, end?: number) => letters.slice(start, end).join("");
  return (
    <article className="anywhere">
      <TextLink
        fw={500}
        lineClamp={2}
        to="/orgs/$slug/items/$id"
        params={{ slug, id: hit.crawl_id }}
        search={{ tab: "replay", url: hit.url, ts: toTimestamp(hit.ts) }}
      >
        {hit.title || hit.url}
      </TextLink>
      <Text size="xs" c="dimmed">
        {hit.url} · {dateTime(hit.ts)}
        {hit.offsetMs !== null && ` · at ${new Date(hit.offsetMs).toISOString().slice(11, 19)}`}
      </Text>
      <Text size="sm" mt={4}>
        {hit.highlights.map(([start, end], index) => (
          <Fragment key={start}>
            {part(hit.highlights[index - 1]?.[1], start)}
            <Mark>{part(start, end)}</Mark>
          </Fragment>
        ))}
        {part(hit.highlights.at(-1)?.[1])}
      </Text>
    </article>
  );
}
