/** Shows the URLs that a running crawl has yet to fetch, and the tools to steer it. */

import { Badge, Grid, Mark, Stack, Switch } from "@mantine/core";
import { keepPreviousData } from "@tanstack/react-query";
import { api } from "@/api/client";
import { count } from "@/lib/format";
import { type Item, itemPathParams } from "@/shared/items/item";
import { PagedTable } from "@/ui/DataTable";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { Empty } from "@/ui/states";
import { AddUrls } from "./AddUrls";
import { Exclusions, MAX_LISTED, useMatches } from "./Exclusions";
import { TrapHints } from "./TrapHints";

export function Queue({ item }: { item: Item }) {
  const [{ regex = "", only }, change] = useQueryParams();
  const paging = usePaging(50);
  const offset = (paging.page - 1) * paging.pageSize;
  const matches = useMatches(item, regex);
  const queue = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls/{crawl_id}/queue",
    {
      params: {
        path: itemPathParams(item),
        query: { offset, count: paging.pageSize, regex: matches.data ? regex : "" },
      },
    },
    { placeholderData: keepPreviousData, refetchInterval: 2000 },
  );
  const found = only && matches.data?.urls;
  const urls = found ? found.slice(offset, offset + paging.pageSize) : queue.data?.results;
  const marked = new Set(found ? urls : queue.data?.matched);
  const rows = urls?.map((url, index) => ({ url, place: offset + index + 1 }));
  const data = rows && {
    ...paging,
    items: rows,
    total: found ? found.length : (queue.data?.total ?? 0),
  };
  return (
    <Grid gap="lg">
      <Grid.Col span={{ base: 12, md: 5 }} order={{ md: 2 }}>
        <Stack>
          <Exclusions item={item} regex={regex} matches={matches} />
          <TrapHints item={item} />
          <AddUrls item={item} />
        </Stack>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 7 }}>
        <Stack gap="sm">
          {matches.data && (
            <Switch
              label={`Show only the ${matches.data.matched > MAX_LISTED ? `first ${count(MAX_LISTED)} ` : ""}matches`}
              checked={!!only}
              onChange={() => change({ only: only ? null : "matches" })}
            />
          )}
          <PagedTable
            label="Queue"
            query={{ data, error: queue.error, refetch: queue.refetch }}
            rowKey={(it) => it.url}
            columns={[
              { title: "#", alignRight: true, cell: (it) => count(it.place) },
              {
                title: "Queued URL",
                grow: true,
                cell: ({ url }) =>
                  marked.has(url) ? (
                    <>
                      <Mark>{url}</Mark>{" "}
                      <Badge color="yellow" size="sm">
                        Matches
                      </Badge>
                    </>
                  ) : (
                    url
                  ),
              },
            ]}
            empty={<Empty title={found ? "No queued URL matches" : "The queue is empty"} />}
          />
        </Stack>
      </Grid.Col>
    </Grid>
  );
}
