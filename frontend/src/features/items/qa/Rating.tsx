/** Lets a reviewer rate a crawl as a whole. */

import { Button, Group, Text } from "@mantine/core";
import { api } from "@/api/client";
import { useOrg } from "@/session/context";
import type { Item } from "@/shared/items/item";
import { Section } from "@/ui/Page";
import { useCrawlPath } from "./runs";

/** `reviewStatus` counts them from 1. */
const RATINGS = ["Bad", "Poor", "Fair", "Good", "Excellent"];

export function Rating({ item }: { item: Item }) {
  const { isCrawler } = useOrg();
  const path = useCrawlPath(item.id);
  const rate = api.useMutation("patch", "/api/orgs/{oid}/crawls/{crawl_id}");
  const rating = RATINGS[(item.reviewStatus ?? 0) - 1];
  if (!isCrawler) {
    return (
      <Section title="Overall rating">
        {rating ? <Text fw={600}>{rating}</Text> : <Text c="dimmed">Not rated yet</Text>}
      </Section>
    );
  }
  const about = rating
    ? `Rated ${rating.toLowerCase()}. Press it again to remove the rating.`
    : "How good is this crawl as a whole?";
  return (
    <Section title="Overall rating" about={about}>
      <Group gap={4}>
        {RATINGS.map((name, index) => {
          const reviewStatus = name === rating ? null : index + 1;
          return (
            <Button
              key={name}
              px={8}
              flex="auto"
              variant={name === rating ? "filled" : "default"}
              aria-pressed={name === rating}
              onClick={() => rate.mutate({ params: { path }, body: { reviewStatus } })}
            >
              {name}
            </Button>
          );
        })}
      </Group>
    </Section>
  );
}
