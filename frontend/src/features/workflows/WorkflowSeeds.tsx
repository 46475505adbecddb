/** Lists a workflow's seeds, with any settings of their own. */

import { Text } from "@mantine/core";
import { keepPreviousData } from "@tanstack/react-query";
import { api } from "@/api/client";
import { plural } from "@/lib/format";
import { useOrg } from "@/session/context";
import { asList, type Seed, type Workflow } from "@/shared/workflows/draft";
import { PagedTable } from "@/ui/DataTable";
import { usePaging } from "@/ui/queryParams";
import { SCOPES } from "./labels";

export function WorkflowSeeds({ workflow }: { workflow: Workflow }) {
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawlconfigs/{cid}/seeds",
    { params: { path: { oid: useOrg().oid, cid: workflow.id }, query: usePaging(50) } },
    { placeholderData: keepPreviousData },
  );
  const cell = (seed: Seed) => (
    <>
      {seed.url}
      <Text size="xs" c="dimmed">
        {ownSettings(seed)}
      </Text>
    </>
  );
  return (
    <PagedTable
      label="Seeds"
      query={query}
      rowKey={(_, index) => index}
      columns={[{ title: plural(workflow.seedCount, "seed"), grow: true, cell }]}
      empty={null}
    />
  );
}

/** Describes a seed's own settings. Only the API sets them, but they replace the workflow's. */
function ownSettings({ scopeType, include, exclude, depth, extraHops, sitemap }: Seed) {
  const parts = [
    scopeType && SCOPES[scopeType],
    ...asList(include).map((it) => `Includes ${it}`),
    ...asList(exclude).map((it) => `Excludes ${it}`),
    depth != null && (depth < 0 ? "Any depth" : `At most ${plural(depth, "link")} deep`),
    extraHops != null && `${plural(extraHops, "link")} beyond the scope`,
    sitemap != null && (sitemap ? "Reads its sitemap" : "Reads no sitemap"),
  ];
  return parts.filter(Boolean).join(" · ");
}
