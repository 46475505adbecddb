/** Shows the progress of running crawls on the dashboard. */

import { Group, Progress, Stack, Text } from "@mantine/core";
import { bytes, count, plural } from "@/lib/format";
import { useOrg } from "@/session/context";
import { StateAndConcerns } from "@/shared/items/Concerns";
import { explainState } from "@/shared/items/crawlState";
import { type Item, itemName, pagesTried } from "@/shared/items/item";
import { TextLink } from "@/ui/links";
import { Section } from "@/ui/Page";
import { Loaded, type Query } from "@/ui/states";

export const CRAWLS_SHOWN = 8;

export function RunningCrawls({ query }: { query: Query<{ items: Item[]; total: number }> }) {
  const { slug } = useOrg();
  return (
    <Section title="Running crawls">
      <Loaded query={query}>
        {({ items, total }) => (
          <>
            {items.map((it) => (
              <Crawl key={it.id} crawl={it} />
            ))}
            {total === 0 && (
              <Text size="sm" c="dimmed">
                Nothing is being crawled just now.
              </Text>
            )}
            {total > items.length && (
              <TextLink
                to="/orgs/$slug/workflows"
                params={{ slug }}
                search={{ show: "running" }}
                fz="sm"
              >
                See all {count(total)}
              </TextLink>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Crawl({ crawl }: { crawl: Item }) {
  const { id, state, stateReason } = crawl;
  const { done = 0, found = 0, size } = crawl.stats;
  const progress = found > 0 && `${count(done)} of ${plural(found, "page")} done · ${bytes(size)}`;
  return (
    <Stack gap={6}>
      <Group justify="space-between" wrap="nowrap">
        <TextLink
          to="/orgs/$slug/items/$id"
          params={{ slug: useOrg().slug, id }}
          fw={500}
          fz="sm"
          truncate
        >
          {itemName(crawl)}
        </TextLink>
        <StateAndConcerns item={crawl} />
      </Group>
      <Progress
        value={found ? (100 * pagesTried(crawl.stats)) / found : 0}
        color={state === "running" ? undefined : "gray"}
        size="sm"
        aria-label={`Progress of ${itemName(crawl)}`}
      />
      <Text size="xs" c="dimmed" className="anywhere">
        {[progress, explainState(state, stateReason)].filter(Boolean).join(" · ")}
      </Text>
    </Stack>
  );
}
