/** Shows a running crawl's progress and speed, and sets its number of workers. */

import { Progress as Bar, Group, NativeSelect, Text } from "@mantine/core";
import { useEffect, useEffectEvent, useState } from "react";
import { api } from "@/api/client";
import { bytes, count, duration } from "@/lib/format";
import { useOrg } from "@/session/context";
import { type Item, itemPathParams, pagesTried } from "@/shared/items/item";
import { Facts } from "@/ui/Facts";
import { Section } from "@/ui/Page";

// Pages are counted when they are stored, every 15 seconds, so a short window would jump about.
const WINDOW_SECONDS = 90;

export function Progress({ item }: { item: Item }) {
  const { isCrawler } = useOrg();
  const { done, failed, found = 0, size } = item.stats;
  const tried = pagesTried(item.stats);
  const isRunning = item.state === "running";
  const rate = usePagesPerSecond(tried, isRunning);
  return (
    <Section title="Progress" actions={isCrawler && <WorkerCount item={item} />}>
      <Bar
        aria-label="Pages done"
        size="lg"
        value={found ? (100 * tried) / found : 0}
        animated={isRunning}
      />
      <Facts
        large
        facts={{
          "Pages done": count(done),
          "In the queue": count(Math.max(0, found - tried)),
          "Did not load": count(failed),
          Size: bytes(size),
          "Pages a minute": rate ? count(Math.round(rate * 60)) : "–",
          "This queue takes": rate ? duration(Math.max(0, found - tried) / rate) : "–",
        }}
      />
    </Section>
  );
}

/** Measures the speed between the first and the last change that this view has seen lately. */
function usePagesPerSecond(done: number, isRunning: boolean) {
  const [seen, setSeen] = useState<{ at: number; done: number }[]>([]);
  const sample = useEffectEvent(() => {
    const at = performance.now() / 1000;
    setSeen((old) =>
      isRunning ? [...old.filter((it) => at - it.at < WINDOW_SECONDS), { at, done }] : [],
    );
  });
  useEffect(() => {
    const timer = setInterval(sample, 1000);
    return () => clearInterval(timer);
  }, []);
  const changes = seen.filter((it, index) => index && it.done !== seen[index - 1]?.done);
  const [first, last] = [changes[0], changes.at(-1)];
  return first && last && last.at > first.at ? (last.done - first.done) / (last.at - first.at) : 0;
}

function WorkerCount({ item }: { item: Item }) {
  const most = api.useQuery("get", "/api/settings").data?.maxScale ?? 1;
  const scale = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/scale", {
    meta: { successMessage: "The number of workers is changed." },
  });
  return (
    <Group component="label" gap="xs">
      <Text span size="sm" c="dimmed">
        Workers
      </Text>
      <NativeSelect
        size="xs"
        aria-label="Workers"
        data={Array.from({ length: Math.max(most, item.scale) }, (_, index) => String(index + 1))}
        value={String(scale.isPending ? scale.variables.body.scale : item.scale)}
        onChange={(event) =>
          scale.mutate({
            params: { path: itemPathParams(item) },
            body: { scale: Number(event.currentTarget.value) },
          })
        }
      />
    </Group>
  );
}
