/** Lists an archive's pages, so that the reader can find and open one. */

import { Card, Group, NavLink, Pagination, ScrollArea, Stack, Text } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { dateTime, plural } from "@/lib/format";
import { useOrg } from "@/session/context";
import { ButtonLink } from "@/ui/links";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { SearchFilter } from "@/ui/SearchFilter";
import { Loaded } from "@/ui/states";
import type { PageCapture } from "../../../player/messages";
import { type Archive, toTimestamp, usePages } from "./archive";

type Props = {
  archive: Archive;
  current: string;
  /** Tells apart the captures of one URL, of which a collection can hold several. */
  currentTs?: string;
  onOpen: (place: PageCapture, pageId: string) => void;
};

export function PageList({ archive, current, currentTs, onOpen }: Props) {
  const [{ find }, change] = useQueryParams();
  const paging = usePaging(50);
  const pages = usePages(archive, { ...paging, search: find });
  const captures = pages.data?.items.filter((it) => it.url === current) ?? [];
  const open = captures.find((it) => toTimestamp(it.ts) === currentTs) ?? captures[0];
  const total = pages.data?.total ?? 0;
  return (
    <Card
      component="section"
      aria-label="Pages"
      p="xs"
      w={{ md: 280 }}
      h={{ base: 360, md: "max(30rem, 100dvh - 16rem)" }}
    >
      <Stack gap="xs" h="100%">
        <SearchFilter name="find" label="Find by title or URL" flex="none" />
        <ScrollArea flex={1} scrollbars="y" styles={{ content: { display: "block", minWidth: 0 } }}>
          <Loaded query={pages}>
            {({ items }) =>
              items.map((it) => (
                <NavLink
                  key={it.id}
                  component="button"
                  bdrs="md"
                  px="xs"
                  py={6}
                  noWrap
                  active={it === open}
                  label={it.title || it.url}
                  description={
                    <>
                      {it.url}
                      <br />
                      {it.ts && dateTime(it.ts)}
                    </>
                  }
                  styles={{ description: { opacity: 1, color: "var(--mantine-color-dimmed)" } }}
                  onClick={() => onOpen({ url: it.url, ts: toTimestamp(it.ts) }, it.id)}
                />
              ))
            }
          </Loaded>
        </ScrollArea>
        <Group justify="space-between" px="xs">
          <Text size="sm" c="dimmed">
            {plural(total, "page")}
          </Text>
          <Pagination
            size="sm"
            withPages={false}
            hideWithOnePage
            total={Math.ceil(total / paging.pageSize)}
            value={paging.page}
            onChange={(it) => change({ page: String(it) })}
            getControlProps={(control) => ({ "aria-label": `${control} page` })}
          />
        </Group>
        {archive.kind === "item" && <HistoryLink itemId={archive.id} url={current} />}
      </Stack>
    </Card>
  );
}

function HistoryLink({ itemId, url }: { itemId: string; url: string }) {
  return (
    <ButtonLink
      to="/orgs/$slug/items/$id/history"
      params={{ slug: useOrg().slug, id: itemId }}
      search={{ url }}
      variant="default"
      flex="none"
      leftSection={<IconHistory size={16} />}
    >
      History of this page
    </ButtonLink>
  );
}
