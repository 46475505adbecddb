/** Shows who did what in the organisation, and when. */

import { Group, Select, Stack, Text } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { dateTime } from "@/lib/format";
import { useOrg } from "@/session/context";
import { PagedTable } from "@/ui/DataTable";
import { TextLink } from "@/ui/links";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { Empty } from "@/ui/states";
import { ACTIONS, describeAction, describeDetails } from "./auditLabels";

const SUBJECTS = [
  ["crawl_id", "/orgs/$slug/items/$id"],
  ["cid", "/orgs/$slug/workflows/$id"],
  ["coll_id", "/orgs/$slug/collections/$id"],
] as const;

export function AuditLog() {
  const { oid, org } = useOrg();
  const [{ action, userid }, change] = useQueryParams();
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/audit-log",
    { params: { path: { oid }, query: { ...usePaging(), action, userid } } },
    { placeholderData: keepPreviousData },
  );
  const filter = (name: string, label: string, value = "", options: string[][] = []) => (
    <Select
      aria-label={label}
      placeholder={label}
      flex="0 1 18rem"
      searchable
      clearable
      data={options.map(([value = "", label = ""]) => ({ value, label }))}
      value={value || null}
      onChange={(it) => change({ [name]: it })}
    />
  );
  const members = Object.entries(org.users).map(([id, it]) => [id, it.email]);
  const keys = api
    .useQuery("get", "/api/orgs/{oid}/api-keys", { params: { path: { oid } } })
    .data?.items.map((it) => [it.id, `${it.name} (API key) ${it.hint}…`]);
  return (
    <Stack>
      <Group>
        {filter("action", "Filter by action", action, Object.entries(ACTIONS))}
        {filter("userid", "Filter by member or key", userid, [...members, ...(keys ?? [])])}
      </Group>
      <PagedTable
        label="Audit log"
        query={query}
        rowKey={(it) => it.id}
        empty={<Empty title="Nothing matches" icon={IconHistory} />}
        columns={[
          { title: "What", grow: true, cell: (it) => <EntrySummary entry={it} /> },
          { title: "Who", grow: true, visibleFrom: "sm", cell: actorLabel },
          { title: "When", visibleFrom: "sm", cell: (it) => dateTime(it.at) },
        ]}
      />
    </Stack>
  );
}

/** Names who acted. Keys can share a name, so a key is also shown by how it begins. */
const actorLabel = ({ actor, apiKey }: Schemas["AuditEntryOut"]) =>
  apiKey ? `${actor} ${apiKey.hint}…` : actor;

function EntrySummary({ entry }: { entry: Schemas["AuditEntryOut"] }) {
  const { action, details, at } = entry;
  const { slug } = useOrg();
  const subject = SUBJECTS.find(([name]) => details[name]);
  const isGone = action === "delete_workflow" || action === "delete_collection";
  return (
    <>
      {subject && !isGone ? (
        <TextLink
          underline="always"
          to={subject[1]}
          params={{ slug, id: String(details[subject[0]]) }}
        >
          {describeAction(action)}
        </TextLink>
      ) : (
        describeAction(action)
      )}
      <Text size="xs" c="dimmed" lineClamp={3}>
        {describeDetails(details)}
      </Text>
      <Text size="xs" c="dimmed" hiddenFrom="sm">
        {actorLabel(entry)}, {dateTime(at)}
      </Text>
    </>
  );
}
