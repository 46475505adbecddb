/** Lets a crawler preview, add and remove a running crawl's exclusions. */

import { Button, CloseButton, Code, Group, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, client, replyBody } from "@/api/client";
import { errorMessage } from "@/api/errors";
import { count } from "@/lib/format";
import { type Item, itemPathParams } from "@/shared/items/item";
import { Section } from "@/ui/Page";
import { useQueryParams } from "@/ui/queryParams";
import { SearchFilter } from "@/ui/SearchFilter";

const MAX_CALLS = 20;
export const MAX_LISTED = 5000;

/**
 * Finds the queued URLs that a regex matches. The server does the matching, because only its
 * regexes are the crawler's, and bounded.
 */
export function useMatches(item: Item, regex: string) {
  return useQuery({
    queryKey: ["matches", item.id, regex],
    enabled: !!regex,
    gcTime: 0,
    async queryFn({ signal }) {
      const found = { urls: [] as string[], matched: 0, total: 0, isWhole: false };
      let cursor: number | null | undefined;
      for (let calls = 0; calls < MAX_CALLS && !found.isWhole; calls++) {
        const params = { path: itemPathParams(item), query: { regex, cursor } };
        const part = await replyBody(
          client.GET("/api/orgs/{oid}/crawls/{crawl_id}/queueMatchAll", { params, signal }),
        );
        found.urls.push(...part.matched.slice(0, MAX_LISTED - found.urls.length));
        found.matched += part.matched.length;
        found.total = part.total;
        cursor = part.nextCursor;
        found.isWhole = cursor === null;
      }
      return found;
    },
    refetchInterval: ({ state }) => (state.error ? false : 10_000),
  });
}

type Props = { item: Item; regex: string; matches: ReturnType<typeof useMatches> };

export function Exclusions({ item, regex, matches: { data, error } }: Props) {
  const [, change] = useQueryParams();
  // The count follows the typing after a moment, and only what was counted may be excluded.
  const [typed, setTyped] = useState(regex);
  useEffect(() => setTyped(regex), [regex]);
  const route = "/api/orgs/{oid}/crawls/{crawl_id}/exclusions";
  const add = api.useMutation("post", route, {
    meta: { successMessage: "Excluded." },
    onSuccess: () => change({ regex: null, only: null }),
  });
  const remove = api.useMutation("delete", route, {
    meta: { successMessage: "Its pages are back in the queue." },
  });
  const about = (regex: string) => ({ params: { path: itemPathParams(item), query: { regex } } });
  const current = [item.config?.exclude ?? []].flat();
  return (
    <Section
      title="Exclusions"
      about={`Matching URLs leave the queue and stay out.${item.cid ? " The workflow keeps the rule." : ""}`}
    >
      <Stack gap="xs">
        <SearchFilter
          name="regex"
          label="Regular expression"
          leftSection={null}
          flex="none"
          spellCheck={false}
          onInput={(event) => setTyped(event.currentTarget.value)}
          styles={{ input: { fontFamily: "monospace" } }}
          error={error && errorMessage(error)}
        />
        <Group justify="space-between" wrap="nowrap">
          <Text size="sm" c="dimmed" role="status">
            {data
              ? `Matches ${data.isWhole ? "" : "at least "}${count(data.matched)} of ${count(data.total)} queued URLs.`
              : regex && !error && "Counting…"}
          </Text>
          <Button
            flex="none"
            disabled={!data || typed !== regex}
            loading={add.isPending}
            onClick={() => add.mutate(about(regex))}
          >
            Exclude
          </Button>
        </Group>
      </Stack>
      {current.map((it) => (
        <Group key={it} justify="space-between" wrap="nowrap">
          <Code className="anywhere">{it}</Code>
          <CloseButton
            aria-label={`Remove the exclusion ${it}`}
            onClick={() => remove.mutate(about(it))}
          />
        </Group>
      ))}
    </Section>
  );
}
