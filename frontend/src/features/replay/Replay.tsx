import { Flex } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import { useState } from "react";
import { useAddress } from "@/ui/address";
import { Empty, Loaded } from "@/ui/states";
import type { Place } from "../../../player/messages";
import { type Archive, stamp, usePages, usePlayerUrl } from "./archive";
import { PageList } from "./PageList";
import { Player } from "./Player";

export type { Archive };

type Props = {
  archive: Archive;
  /** Shown while the address names no page. */
  home?: { url: string; ts?: string | null };
};

/** An archive's pages beside a player. The open page is `?url=&ts=` in the address. */
export function Replay({ archive, home }: Props) {
  const [{ url, ts, page }, change] = useAddress();
  const [reloads, setReloads] = useState(0);
  const seeds = usePages(archive, { isSeed: true, pageSize: 1 });
  const pages = usePages(archive, { pageSize: 1 });
  const start = url ? { url, ts } : (home ?? seeds.data?.items[0] ?? pages.data?.items[0]);
  const open = (place: Place) => void change({ url: place.url, ts: place.ts, page });
  return (
    <Loaded query={seeds.data ? pages : seeds}>
      {() =>
        start ? (
          <Flex gap="md" direction={{ base: "column", md: "row-reverse" }}>
            <LinkedPlayer
              key={`${archive.id} ${reloads}`}
              archive={archive}
              visit={reloads}
              place={{ url: start.url, ts: stamp(start.ts) }}
              onMove={open}
              onReload={() => setReloads(reloads + 1)}
            />
            <PageList archive={archive} current={start.url} onOpen={open} />
          </Flex>
        ) : (
          <Empty icon={IconPlayerPlay} title="Nothing to replay yet">
            No page has been archived here.
          </Empty>
        )
      }
    </Loaded>
  );
}

type PlayerProps = {
  archive: Archive;
  visit: number;
  place: Place;
  onMove: (place: Place) => void;
  onReload: () => void;
};

function LinkedPlayer({ archive, visit, ...rest }: PlayerProps) {
  const player = usePlayerUrl(archive, visit);
  return (
    <Flex direction="column" flex={{ md: 1 }} miw={0}>
      <Loaded query={player}>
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
    </Flex>
  );
}
