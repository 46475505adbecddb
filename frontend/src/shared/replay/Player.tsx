/** Embeds the player, and exchanges messages with it. */

import { ActionIcon, Box, Button, Card, Group, Stack, Text, TextInput } from "@mantine/core";
import { IconArrowLeft, IconExternalLink, IconRefresh } from "@tabler/icons-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { dateTime } from "@/lib/format";
import { Empty } from "@/ui/states";
import type { FromPlayer, PageCapture, ToPlayer } from "../../../player/messages";
import { canMoveToPlayerSite, moveToPlayerSite } from "./sameSite";

type Props = {
  playerUrl: string;
  place: PageCapture;
  onMove: (place: PageCapture) => void;
  onReload: () => void;
};

/** The player's frame, which is on another origin, with an address bar. */
export function Player({ playerUrl, place: { url, ts }, onMove, onReload }: Props) {
  const frame = useRef<HTMLIFrameElement>(null);
  const latest = useRef({ request: 0, url, ts });
  const [isReady, setReady] = useState(false);
  const [isBlocked, setBlocked] = useState(false);
  const [trail, setTrail] = useState<(PageCapture & { isArchived: boolean; captured: string })[]>(
    [],
  );
  const [typed, setTyped] = useState<string | null>(null);
  const { origin } = new URL(playerUrl);
  const [shown, previous] = [trail.at(-1), trail.at(-2)];

  // An archived script can send these too, so they are only ever treated as text.
  const onMessage = useEffectEvent(({ source, data }: MessageEvent<FromPlayer>) => {
    if (source !== frame.current?.contentWindow) return;
    if (data?.type === "ready") setReady(true);
    if (data?.type === "blocked" && !isReady) {
      if (canMoveToPlayerSite(playerUrl)) moveToPlayerSite().catch(() => setBlocked(true));
      else setBlocked(true);
    }
    if (data?.type !== "shown" || data.request !== latest.current.request) return;
    const asked = new URLSearchParams(location.search).get("url") ?? url;
    if (asked !== url) return; // The reader has just chosen another page.
    const now = {
      url: String(data.url),
      ts: String(data.ts),
      isArchived: !!data.isArchived,
      captured: String(data.captured),
    };
    setTrail((old) => [...(old.at(-1)?.url === now.url ? old.slice(0, -1) : old.slice(-99)), now]);
    latest.current = { request: data.request, url: now.url, ts: now.ts };
    onMove(now);
  });
  useEffect(() => {
    addEventListener("message", onMessage);
    return () => removeEventListener("message", onMessage);
  }, []);

  useEffect(() => {
    const last = latest.current;
    if (!isReady || (last.request && last.url === url && last.ts === ts)) return;
    latest.current = { request: last.request + 1, url, ts };
    const message: ToPlayer = { type: "open", ...latest.current };
    frame.current?.contentWindow?.postMessage(message, origin);
  }, [isReady, url, ts, origin]);

  function goBack() {
    setTrail(trail.slice(0, -2));
    if (previous) onMove(previous);
  }

  const inNewTab = {
    component: "a",
    href: `${playerUrl}#${new URLSearchParams({ url, ts })}`,
    target: "_blank",
    rel: "noreferrer",
  } as const;
  if (isBlocked) {
    return (
      <Empty
        icon={IconExternalLink}
        title="This archive opens in a tab of its own"
        action={<Button {...inNewTab}>Open in a new tab</Button>}
      >
        Your browser does not let archives run inside this page, because they are on another site.
      </Empty>
    );
  }
  const captured = shown?.url === url && shown.ts === ts ? shown.captured : ts;
  const status = shown?.isArchived === false ? "Not archived" : formatCaptureTime(captured);
  const look = { variant: "subtle", color: "gray", size: "lg" };
  return (
    <Card p={0} h="max(30rem, 100dvh - 16rem)">
      <Stack gap={0} h="100%">
        <Group
          component="form"
          gap={4}
          p="xs"
          wrap="nowrap"
          onSubmit={(event) => {
            event.preventDefault();
            const text = (typed ?? url).trim();
            onMove({ url: /^https?:\/\//i.test(text) ? text : `https://${text}`, ts });
            setTyped(null);
          }}
        >
          <ActionIcon {...look} aria-label="Back" disabled={!previous} onClick={goBack}>
            <IconArrowLeft size={18} />
          </ActionIcon>
          <ActionIcon {...look} aria-label="Reload the archive" onClick={onReload}>
            <IconRefresh size={18} />
          </ActionIcon>
          <TextInput
            aria-label="Archived address"
            variant="filled"
            flex={1}
            value={typed ?? url}
            onChange={(event) => setTyped(event.currentTarget.value)}
            onBlur={() => setTyped(null)}
          />
          <Text size="sm" c="dimmed" px="xs" visibleFrom="md">
            {status}
          </Text>
          <ActionIcon {...look} {...inNewTab} aria-label="Open in a new tab">
            <IconExternalLink size={18} />
          </ActionIcon>
        </Group>
        <Text size="xs" c="dimmed" px="sm" pb="xs" hiddenFrom="md">
          {status}
        </Text>
        <Box
          component="iframe"
          ref={frame}
          title="Replay"
          src={playerUrl}
          sandbox="allow-scripts allow-same-origin allow-forms allow-downloads"
          flex={1}
          style={{
            border: 0,
            borderTop: "1px solid var(--mantine-color-default-border)",
            colorScheme: "light",
          }}
        />
      </Stack>
    </Card>
  );
}

function formatCaptureTime(ts: string) {
  const time = ts.replace(/^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d).*/, "$1-$2-$3T$4:$5:$6Z");
  return time !== ts && Date.parse(time) ? `Captured ${dateTime(time)}` : "";
}
