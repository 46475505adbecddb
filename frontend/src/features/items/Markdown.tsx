/** Shows an item's archived pages as markdown. */

import { Card, Flex, Group, Stack, Switch } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { client, replyBody } from "@/api/client";
import { pageStem } from "@/lib/fileNames";
import { type Item, itemPathParams } from "@/shared/items/item";
import { FeedButtons } from "@/shared/pages/FeedButtons";
import { usePages } from "@/shared/replay/archive";
import { PageList } from "@/shared/replay/PageList";
import { useQueryParams } from "@/ui/queryParams";
import { SourceText } from "@/ui/SourceText";
import { Empty, Loaded } from "@/ui/states";

/** An item's pages beside the markdown of one. The open page is `?pid=&url=` in the address. */
export function Markdown({ item }: { item: Item }) {
  const [{ pid, url = "", page, whole }, change] = useQueryParams();
  const archive = { oid: item.oid, kind: "item", id: item.id } as const;
  const first = usePages(archive, { pageSize: 25 }, !pid);
  const start = first.data?.items.find((it) => it.isSeed) ?? first.data?.items[0];
  const open = pid ? { id: pid, url } : start;
  if (!open) {
    return <Loaded query={first}>{() => <Empty title="No page has been archived here" />}</Loaded>;
  }
  const all = `/api/orgs/${item.oid}/all-crawls/${encodeURIComponent(item.id)}/markdown.jsonl`;
  return (
    <Stack>
      <Group justify="space-between">
        <Switch
          label="Main content only"
          checked={!whole}
          onChange={() => change({ whole: whole ? null : "yes", page })}
        />
        <FeedButtons path={all} onlyMainContent={!whole} label="All pages as JSON Lines" />
      </Group>
      <Flex gap="md" direction={{ base: "column", md: "row-reverse" }}>
        <Card flex={{ md: 1 }} miw={0}>
          <PageMarkdown item={item} page={open} onlyMainContent={!whole} />
        </Card>
        <PageList
          archive={archive}
          current={open.url}
          onOpen={(place, id) => change({ pid: id, url: place.url, page })}
        />
      </Flex>
    </Stack>
  );
}

type PageProps = { item: Item; page: { id: string; url: string }; onlyMainContent: boolean };

function PageMarkdown({ item, page, onlyMainContent }: PageProps) {
  const params = {
    path: { ...itemPathParams(item), page_id: page.id },
    query: { onlyMainContent },
  };
  const route = "/api/orgs/{oid}/all-crawls/{crawl_id}/pages/{page_id}/markdown";
  const query = useQuery({
    queryKey: ["markdown", params],
    // The client gives nothing for an empty body.
    queryFn: async () => (await replyBody(client.GET(route, { params, parseAs: "text" }))) ?? "",
    refetchOnWindowFocus: false,
  });
  return (
    <Loaded query={query}>
      {(text) => (
        <SourceText
          label="Markdown"
          text={text}
          fileName={`${pageStem(page.url)}.md`}
          about={page.url}
          rows={24}
        />
      )}
    </Loaded>
  );
}
