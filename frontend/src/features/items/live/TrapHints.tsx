/** Warns of URL patterns that look like crawler traps. */

import { Alert, Code, Stack, Text } from "@mantine/core";
import { IconRepeat } from "@tabler/icons-react";
import { api } from "@/api/client";
import { plural } from "@/lib/format";
import { useOrg } from "@/session/context";
import { type Item, itemPathParams } from "@/shared/items/item";
import { ButtonLink } from "@/ui/links";

const KINDS = {
  calendar: "an endless calendar",
  facets: "a faceted search",
  session: "session ids",
  paging: "endless paging",
  duplicates: "duplicate pages",
};

export function TrapHints({ item }: { item: Item }) {
  const { slug } = useOrg();
  const { data } = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls/{crawl_id}/traps",
    { params: { path: itemPathParams(item) } },
    { enabled: item.pageCount > 0, refetchInterval: 20_000, staleTime: 10_000 },
  );
  return data?.hints.slice(0, 5).map((hint) => (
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
}
