/** Shows the traps that a crawl has left out, and warns of queued patterns that look like more. */

import { Alert, Code, Stack, Text } from "@mantine/core";
import { IconRepeat } from "@tabler/icons-react";
import { useEffect, useRef } from "react";
import { api } from "@/api/client";
import { plural } from "@/lib/format";
import { useOrg } from "@/session/context";
import { type Item, itemPathParams } from "@/shared/items/item";
import { ButtonLink } from "@/ui/links";
import { LeftOut } from "./LeftOut";

const KINDS = {
  calendar: "an endless calendar",
  facets: "a faceted search",
  session: "session ids",
  paging: "endless paging",
  duplicates: "duplicate pages",
};

export function TrapHints({ item }: { item: Item }) {
  const { slug } = useOrg();
  const isLive = !item.finished || !!item.activePatch;
  const { data, refetch } = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls/{crawl_id}/traps",
    { params: { path: itemPathParams(item) } },
    {
      enabled: item.type === "crawl" && item.pageCount > 0,
      refetchInterval: isLive ? 20_000 : false,
      staleTime: 10_000,
    },
  );
  // The last poll may be from before the crawl or its patch ended.
  const wasLive = useRef(isLive);
  useEffect(() => {
    if (wasLive.current && !isLive) void refetch();
    wasLive.current = isLive;
  }, [isLive, refetch]);
  const hints = data?.hints.slice(0, 5).map((hint) => (
    <Alert
      key={hint.exclusion}
      role="note"
      color="yellow"
      icon={<IconRepeat />}
      className="anywhere"
      title={`${hint.confidence === "likely" ? "Likely" : "Possible"} trap: ${KINDS[hint.kind]}`}
    >
      <Stack gap="xs" align="flex-start">
        <Text size="sm">
          <Code>{hint.pattern}</Code> has {plural(hint.queued, "URL")} in the queue. {hint.why}
        </Text>
        <ButtonLink
          size="xs"
          variant="default"
          to="/orgs/$slug/items/$id"
          params={{ slug, id: item.id }}
          search={{ tab: "queue", regex: hint.exclusion }}
        >
          Review the exclusion
        </ButtonLink>
      </Stack>
    </Alert>
  ));
  return (
    <>
      {hints}
      <LeftOut item={item} traps={data?.leftOut ?? []} />
    </>
  );
}
