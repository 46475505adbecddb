/** Shows which pages differ from an earlier crawl, and how their text changed. */

import { Anchor, Badge, Group, Select, Stack, Text } from "@mantine/core";
import { IconGitCompare } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { api } from "@/api/client";
import { count } from "@/lib/format";
import { useOrg } from "@/session/context";
import { type Item, itemPathParams } from "@/shared/items/item";
import { FeedButtons } from "@/shared/pages/FeedButtons";
import { PagedTable } from "@/ui/DataTable";
import { Facts } from "@/ui/Facts";
import { TextLink } from "@/ui/links";
import { Section } from "@/ui/Page";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { Empty, Loaded } from "@/ui/states";
import { PageDiff } from "./PageDiff";

const KINDS = {
  added: ["Added", "green"],
  changed: ["Changed", "blue"],
  removed: ["Removed", "red"],
  unchecked: ["Not checked", "gray"],
} as const;

export function Changes({ item }: { item: Item }) {
  const { slug } = useOrg();
  const [{ kind, diff, page }, change] = useQueryParams();
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls/{crawl_id}/changes",
    {
      params: {
        path: itemPathParams(item),
        query: { ...usePaging(50), kind: kind ? [kind] : undefined },
      },
    },
    { placeholderData: keepPreviousData },
  );
  const feed = `/api/orgs/${item.oid}/all-crawls/${encodeURIComponent(item.id)}/markdown.jsonl`;
  return (
    <Loaded query={query}>
      {({ since, counts }) =>
        since ? (
          <Stack gap="lg">
            <Section
              title="Changes in text"
              about={
                <>
                  Since{" "}
                  <TextLink
                    underline="always"
                    to="/orgs/$slug/items/$id"
                    params={{ slug, id: since }}
                  >
                    the previous crawl
                  </TextLink>
                  . A page that this crawl did not reach is not checked, rather than removed.
                </>
              }
              actions={
                <Group gap="xs">
                  <FeedButtons path={feed} since={since} label="Changes as JSON Lines" />
                  <Select
                    aria-label="Kind of change"
                    placeholder="All changes"
                    w={160}
                    clearable
                    data={Object.entries(KINDS).map(([value, [label]]) => ({ value, label }))}
                    value={kind ?? null}
                    onChange={(it) => change({ kind: it })}
                  />
                </Group>
              }
            >
              <Facts
                large
                facts={{
                  Added: count(counts.added),
                  Changed: count(counts.changed),
                  Removed: count(counts.removed),
                  Unchanged: count(counts.unchanged),
                  "Not checked": count(counts.unchecked),
                }}
              />
            </Section>
            <PagedTable
              label="Changes"
              query={query}
              rowKey={(it) => it.url}
              columns={[
                {
                  title: "Page",
                  grow: true,
                  cell: (it) => (
                    <>
                      {it.kind === "unchecked" ? (
                        it.title || it.url
                      ) : (
                        <Anchor
                          component="button"
                          inherit
                          ta="left"
                          onClick={() => change({ diff: it.url, page })}
                        >
                          {it.title || it.url}
                        </Anchor>
                      )}
                      <Text size="xs" c="dimmed">
                        {[it.url, it.reason].filter(Boolean).join(" · ")}
                      </Text>
                    </>
                  ),
                },
                {
                  title: "Change",
                  cell: (it) => <Badge color={KINDS[it.kind][1]}>{KINDS[it.kind][0]}</Badge>,
                },
              ]}
              empty={<Empty title={kind ? "No page is of this kind" : "Nothing has changed"} />}
            />
            {diff && (
              <PageDiff crawlId={item.id} url={diff} onClose={() => change({ diff: null, page })} />
            )}
          </Stack>
        ) : (
          <Empty icon={IconGitCompare} title="There is no earlier crawl to compare with">
            Run its workflow again to see which pages were added, changed and removed.
          </Empty>
        )
      }
    </Loaded>
  );
}
