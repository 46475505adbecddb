/** Lists a workflow's earlier settings, and how each differed. */

import { Box, Stack, Text } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { dateTime } from "@/lib/format";
import { useOrg } from "@/session/context";
import type { Seed, Workflow } from "@/shared/workflows/draft";
import { PagedTable } from "@/ui/DataTable";
import { usePaging } from "@/ui/queryParams";
import { Empty } from "@/ui/states";
import { describeSettings } from "./labels";

type Revision = Schemas["RevisionOut"];

/** A revision comes without its seeds if it had more. */
const SEEDS_LISTED = 100;

export function Revisions({ workflow }: { workflow: Workflow }) {
  const { oid, org } = useOrg();
  const path = { oid, cid: workflow.id };
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawlconfigs/{cid}/revs",
    { params: { path, query: { ...usePaging(10), sortDirection: -1 } } },
    { placeholderData: keepPreviousData },
  );
  const seeds = api.useQuery("get", "/api/orgs/{oid}/crawlconfigs/{cid}/seeds", {
    params: { path, query: { pageSize: SEEDS_LISTED + 1 } },
  }).data?.items;
  return (
    <PagedTable
      label="Revisions"
      query={query}
      rowKey={(it) => it.id}
      columns={[
        {
          title: "Saved",
          cell: (it) => (
            <>
              {dateTime(it.modified)}
              <Text size="xs" c="dimmed" truncate maw={140}>
                {org.users[it.modifiedBy]?.name}
              </Text>
            </>
          ),
        },
        {
          title: "How it differed",
          grow: true,
          cell: (it) => <Differences revision={it} workflow={workflow} seeds={seeds} />,
        },
      ]}
      empty={
        <Empty title="No earlier settings" icon={IconHistory}>
          Each time that the settings change, the old ones are kept here.
        </Empty>
      }
    />
  );
}

type Props = { revision: Revision; workflow: Workflow; seeds?: Seed[] };

function Differences({ revision, workflow, seeds }: Props) {
  const sameProfile = revision.profileid === workflow.profileid;
  const then = flat(describeSettings(revision, sameProfile ? workflow.profileName : null));
  const now = flat(describeSettings(workflow, workflow.profileName));
  const rows = Object.keys(now)
    .filter((label) => then[label] !== now[label])
    .map((label) => [label, then[label] || "Not set", `now ${now[label] || "not set"}`]);
  if (seeds) rows.unshift(...seedDifferences(revision.config?.seeds, seeds));
  if (!rows.length) return <Box c="dimmed">The settings that are shown here were the same.</Box>;
  return (
    <Stack gap={4}>
      {rows.map(([label, was, is]) => (
        <Box key={label}>
          <Text span inherit fw={600}>
            {label}:
          </Text>{" "}
          {was?.replaceAll("\n", ", ")}{" "}
          <Text span inherit c="dimmed">
            {is && `(${is.replaceAll("\n", ", ")})`}
          </Text>
        </Box>
      ))}
    </Stack>
  );
}

const flat = (groups: object): Record<string, string> =>
  Object.assign({}, ...Object.values(groups));

function seedDifferences(then: Seed[] | null | undefined, now: Seed[]) {
  const many = `more than ${SEEDS_LISTED}`;
  const manyNow = now.length > SEEDS_LISTED;
  if (!then) return [["Seeds", many, manyNow ? "too many to compare" : `now ${now.length}`]];
  if (manyNow) return [["Seeds", String(then.length), `now ${many}`]];
  const only = (these: Seed[], those: Seed[]) =>
    these.flatMap(({ url }) => (those.some((it) => it.url === url) ? [] : url)).join("\n");
  return [
    ["Seeds since removed", only(then, now)],
    ["Seeds since added", only(now, then)],
  ].filter(([, urls]) => urls);
}
