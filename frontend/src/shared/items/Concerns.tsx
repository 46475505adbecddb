/** Shows what a crawl's archive lacks, and offers for each concern the action that mends it. */

import { Alert, Badge, Button, Group, Popover, Stack, Text } from "@mantine/core";
import { api, type Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { useOrg } from "@/session/context";
import { ButtonLink } from "@/ui/links";
import { StateBadge } from "./crawlState";
import { type Item, itemPathParams } from "./item";

type Concern = Schemas["Concern"];
type Remedy = {
  patch?: [label: string, body: Schemas["PatchIn"]];
  /** The filters of the URL report that list all of it. */
  list?: Record<string, string>;
  needs?: "workflow" | "profile";
};

const RETRY: Remedy = {
  patch: ["Retry failed", { retryFailed: true }],
  list: { outcome: "failed" },
};
const ADD: Remedy["patch"] = ["Add the missed pages", { addMissed: true }];
const REMEDIES: Record<Concern["code"], Remedy> = {
  limit_reached: { patch: ADD, needs: "workflow" },
  ended_early: { patch: ADD, list: { outcome: "queued" } },
  failed_pages: RETRY,
  unfollowed_links: { patch: ADD, list: { reason: "depth" } },
  skipped_seeds: { needs: "workflow", list: { outcome: "skipped" } },
  wall: { needs: "profile" },
  same_text: { needs: "profile" },
  needs_browser: { patch: ["Capture in a browser", { retryIncomplete: true }] },
  not_replayable: {},
  partly_read: { patch: ["Retry incomplete pages", { retryIncomplete: true }] },
  failed_resources: RETRY,
  sitemap_missed: {
    patch: ["Add them", { addMissed: true, retryFailed: true }],
    list: { sitemap: "missed" },
  },
  failed_sitemaps: { needs: "workflow", list: { outcome: "failed" } },
  partial_text: {},
};

export function ConcernsAlert({ item }: { item: Item }) {
  if (!item.concerns.length) return null;
  const title = item.finished ? "This crawl is not whole" : "So far, this crawl is not whole";
  return (
    <Alert color="yellow" role="region" title={title}>
      <ConcernList item={item} />
    </Alert>
  );
}

/** A crawl's state for a list, with a button that opens its concerns. */
export function StateAndConcerns({ item }: { item: Item }) {
  const { state, concerns } = item;
  return (
    <Stack gap={4} align="flex-start">
      <StateBadge state={state} hasConcerns={concerns.length > 0} />
      {concerns.length > 0 && (
        <Popover width="min(28rem, 92vw)" shadow="md" trapFocus returnFocus>
          <Popover.Target>
            <Badge component="button" type="button" color="yellow" style={{ cursor: "pointer" }}>
              {plural(concerns.length, "concern")}
            </Badge>
          </Popover.Target>
          <Popover.Dropdown mah="60vh" style={{ overflowY: "auto" }}>
            <ConcernList item={item} isBrief />
          </Popover.Dropdown>
        </Popover>
      )}
    </Stack>
  );
}

function ConcernList({ item, isBrief }: { item: Item; isBrief?: boolean }) {
  return (
    <Stack component="ul" gap="md" m={0} p={0} className="anywhere">
      {item.concerns.map((it) => (
        <Stack component="li" key={it.code} gap={4}>
          <Text size="sm" fw={600}>
            {it.message}
          </Text>
          {!isBrief &&
            it.examples.map((url) => (
              <Text key={url} size="xs" lineClamp={2}>
                {url}
              </Text>
            ))}
          <Text size="sm">{it.action}</Text>
          <Actions item={item} concern={it} />
        </Stack>
      ))}
    </Stack>
  );
}

function Actions({ item, concern }: { item: Item; concern: Concern }) {
  const { slug, mayAdd } = useOrg();
  const start = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/patch");
  const { patch, list, needs } = REMEDIES[concern.code];
  const mayPatch = mayAdd && item.finished && !item.activePatch && !item.activeQAStats;
  const small = { size: "xs", variant: "default" } as const;
  const toItem = { to: "/orgs/$slug/items/$id", params: { slug, id: item.id } } as const;
  return (
    <Group gap="xs">
      {patch && mayPatch && (
        <Button
          size="xs"
          loading={start.isPending}
          onClick={() => start.mutate({ params: { path: itemPathParams(item) }, body: patch[1] })}
        >
          {patch[0]}
        </Button>
      )}
      {needs === "profile" && item.fileCount > 0 && (
        <ButtonLink {...small} {...toItem} search={{ tab: "replay", url: concern.examples[0] }}>
          See one in replay
        </ButtonLink>
      )}
      {needs === "profile" && mayAdd && (
        <ButtonLink {...small} to="/orgs/$slug/profiles" params={{ slug }}>
          Login profiles
        </ButtonLink>
      )}
      {needs === "workflow" && mayAdd && item.cid && (
        <ButtonLink {...small} to="/orgs/$slug/workflows/$id/edit" params={{ slug, id: item.cid }}>
          Edit the workflow
        </ButtonLink>
      )}
      {list && (
        <ButtonLink {...small} {...toItem} search={{ tab: "report", ...list }}>
          List the URLs
        </ButtonLink>
      )}
    </Group>
  );
}
