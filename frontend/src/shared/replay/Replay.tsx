/** Lets the reader browse and replay an item or a collection. */

import { Box, Flex } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import { type ComponentProps, useState } from "react";
import { useQueryParams } from "@/ui/queryParams";
import { Empty, Loaded } from "@/ui/states";
import type { PageCapture } from "../../../player/messages";
import { type Archive, toTimestamp, usePages, usePlayerUrl } from "./archive";
import { PageList } from "./PageList";
import { Player } from "./Player";

type Props = {
  archive: Archive;
  /** Shown while the address names no page. Without it, the first page is. */
  home?: { url: string; ts?: string | null };
};

/** An archive's pages beside a player. The open page is `?url=&ts=` in the address. */
export function Replay({ archive, home }: Props) {
  const [{ url, ts, page }, change] = useQueryParams();
  const [reloads, setReloads] = useState(0);
  const named = url ? { url, ts } : home;
  const first = usePages(archive, { pageSize: 25 }, !named);
  const start = named ?? first.data?.items.find((it) => it.isSeed) ?? first.data?.items[0];
  const open = (place: PageCapture) => void change({ url: place.url, ts: place.ts, page });
  if (!start) {
    return (
      <Loaded query={first}>
        {() => (
          <Empty icon={IconPlayerPlay} title="Nothing to replay yet">
            No page has been archived here.
          </Empty>
        )}
      </Loaded>
    );
  }
  const place = { url: start.url, ts: toTimestamp(start.ts) };
  return (
    <Flex gap="md" direction={{ base: "column", md: "row-reverse" }}>
      <Box flex={{ md: 1 }} miw={0}>
        <LinkedPlayer
          key={`${archive.id} ${reloads}`}
          archive={archive}
          place={place}
          onMove={open}
          onReload={() => setReloads(reloads + 1)}
        />
      </Box>
      <PageList archive={archive} current={place.url} currentTs={place.ts} onOpen={open} />
    </Flex>
  );
}

type PlayerProps = { archive: Archive } & Omit<ComponentProps<typeof Player>, "playerUrl">;

function LinkedPlayer({ archive, ...rest }: PlayerProps) {
  return (
    <Loaded query={usePlayerUrl(archive)}>
      {({ url }) =>
        url ? (
          <Player playerUrl={url} {...rest} />
        ) : (
          <Empty title="Replay is not set up on this server">
            Archived pages need an address of their own. Ask the operator to set
            CRAWLYARD_REPLAY_URL.
          </Empty>
        )
      }
    </Loaded>
  );
}
