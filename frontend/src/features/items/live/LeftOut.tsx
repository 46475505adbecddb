/** Lists the patterns that a crawl has left out as traps, and lets a crawler take each back. */

import { Button, Code, Group, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { type Item, itemPathParams } from "@/shared/items/item";
import { Section } from "@/ui/Page";

const SHOWN_AT_FIRST = 5;

type Trap = Schemas["TrapLeftOut"];

export function LeftOut({ item, traps }: { item: Item; traps: Trap[] }) {
  const [showsAll, setShowsAll] = useState(false);
  if (!traps.length) return null;
  const how = item.finished ? "fetches its URLs by a patch" : "puts its URLs in the queue";
  return (
    <Section
      title="Left out as traps"
      about={`Taking a pattern back ${how}.${item.cid ? " Later crawls of the workflow follow it too." : ""}`}
    >
      {traps.slice(0, showsAll ? undefined : SHOWN_AT_FIRST).map((trap) => (
        <Pattern key={trap.pattern} item={item} trap={trap} />
      ))}
      {!showsAll && traps.length > SHOWN_AT_FIRST && (
        <Button variant="subtle" size="xs" mr="auto" onClick={() => setShowsAll(true)}>
          Show all {plural(traps.length, "pattern")}
        </Button>
      )}
    </Section>
  );
}

function Pattern({ item, trap }: { item: Item; trap: Trap }) {
  const takeBack = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/traps/allow", {
    meta: { successMessage: "Taken back." },
  });
  const request = { params: { path: itemPathParams(item) }, body: { pattern: trap.pattern } };
  return (
    <Group justify="space-between" align="flex-start" wrap="nowrap">
      <Stack gap={2} className="anywhere">
        <Text size="sm">
          <Code>{trap.pattern}</Code> {plural(trap.count, "URL")}. {trap.why}
        </Text>
        <details>
          <Text component="summary" display="list-item" size="sm" c="dimmed">
            Examples
          </Text>
          {trap.examples.map((url) => (
            <Text key={url} size="sm" lineClamp={3}>
              {url}
            </Text>
          ))}
        </details>
      </Stack>
      {trap.regex && (
        <Button
          size="xs"
          variant="default"
          flex="none"
          aria-label={`Take back ${trap.pattern}`}
          disabled={!!item.activePatch}
          loading={takeBack.isPending}
          onClick={() => takeBack.mutate(request)}
        >
          Take back
        </Button>
      )}
    </Group>
  );
}
