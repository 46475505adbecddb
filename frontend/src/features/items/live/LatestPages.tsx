/** Shows thumbnails of a few of an item's pages. */

import { SimpleGrid, Text } from "@mantine/core";
import { keepPreviousData } from "@tanstack/react-query";
import { api } from "@/api/client";
import { useOrg } from "@/session/context";
import { type Item, itemPathParams } from "@/shared/items/item";
import { Thumbnail } from "@/shared/pages/Thumbnail";
import { toTimestamp } from "@/shared/replay/archive";
import { TextLink } from "@/ui/links";
import { Section } from "@/ui/Page";
import { Loaded } from "@/ui/states";

/** The latest pages of a running crawl, or the first ones of a finished item. */
export function LatestPages({ item }: { item: Item }) {
  const { slug } = useOrg();
  const isLive = !item.finished;
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/all-crawls/{crawl_id}/pages",
    {
      params: {
        path: itemPathParams(item),
        query: { pageSize: 4, sortBy: "order", sortDirection: isLive ? -1 : 1 },
      },
    },
    {
      enabled: item.pageCount > 0,
      placeholderData: keepPreviousData,
      refetchInterval: isLive ? 3000 : false,
    },
  );
  if (!item.pageCount) return null;
  return (
    <Section title={isLive ? "Latest pages" : "First pages"}>
      <Loaded query={query}>
        {({ items }) => (
          <SimpleGrid cols={{ base: 2, md: 4 }}>
            {items.map((page) => (
              <TextLink
                key={page.id}
                to="/orgs/$slug/items/$id"
                params={{ slug, id: item.id }}
                search={{ tab: "replay", url: page.url, ts: toTimestamp(page.ts) }}
                miw={0}
              >
                <Thumbnail crawlId={item.id} page={page} />
                <Text size="sm" fw={500} mt={6} truncate>
                  {page.title || page.url}
                </Text>
                <Text size="xs" c="dimmed" truncate>
                  {page.url}
                </Text>
              </TextLink>
            ))}
          </SimpleGrid>
        )}
      </Loaded>
    </Section>
  );
}
