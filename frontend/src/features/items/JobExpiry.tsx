/** Says when a job's crawl will be deleted, and offers to keep it. */

import { Alert, Button, Group, Text } from "@mantine/core";
import { api } from "@/api/client";
import { dateTime } from "@/lib/format";
import { useOrg } from "@/session/context";
import { type Item, itemPathParams, JOB_NAMES } from "@/shared/items/item";

/** Shows when a crawl that the scrape API made is deleted, unless it is kept. */
export function JobExpiry({ item, kind }: { item: Item; kind: keyof typeof JOB_NAMES }) {
  const { isCrawler } = useOrg();
  const params = { path: itemPathParams(item) };
  const job = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls/{crawl_id}/job",
    { params },
    // A job ends a little after its crawl, and only then has a time.
    {
      refetchInterval: ({ state: { data } }) =>
        data?.kept === false && !data.expiresAt ? 2000 : false,
    },
  ).data;
  const keep = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/job/keep", {
    meta: { successMessage: "It will be kept." },
  });
  if (!job) return null;
  const when = job.expiresAt ? `on ${dateTime(job.expiresAt)}` : "some time after it ends";
  return (
    <Alert color={job.kept ? "gray" : "yellow"} role="note">
      <Group justify="space-between" gap="xs">
        <Text size="sm" flex="1 1 16rem">
          This {JOB_NAMES[kind].toLowerCase()} came from the scrape API.{" "}
          {job.kept ? "It is kept, and does not expire." : `It expires, and is deleted, ${when}.`}
        </Text>
        {!job.kept && isCrawler && (
          <Button size="xs" loading={keep.isPending} onClick={() => keep.mutate({ params })}>
            Keep
          </Button>
        )}
      </Group>
    </Alert>
  );
}
