/** Shows a crawl's log lines, filtered by level or down to those of behaviours. */

import { Badge, Button, Group, SegmentedControl, Stack, Text } from "@mantine/core";
import { keepPreviousData } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { download } from "@/api/token";
import { type Item, itemPathParams } from "@/shared/items/item";
import { PagedTable } from "@/ui/DataTable";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { Empty } from "@/ui/states";

type Line = Schemas["LogLineOut"];

const SHOWN: Record<string, { logLevel?: string[]; context?: string[] } | undefined> = {
  Everything: undefined,
  Warnings: { logLevel: ["warn"] },
  Errors: { logLevel: ["error", "fatal"] },
  Behaviours: { context: ["behavior", "behaviorScript", "behaviorScriptCustom"] },
};
const LEVELS = {
  debug: ["Debug", "gray"],
  info: ["Info", "gray"],
  warn: ["Warning", "yellow"],
  error: ["Error", "red"],
  fatal: ["Fatal", "red"],
} as const;

export function Log({ item }: { item: Item }) {
  const [{ level = "Everything" }, change] = useQueryParams();
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls/{crawl_id}/logLines",
    { params: { path: itemPathParams(item), query: { ...usePaging(50), ...SHOWN[level] } } },
    { placeholderData: keepPreviousData, refetchInterval: item.finished ? false : 3000 },
  );
  return (
    <Stack>
      <Group justify="space-between">
        <SegmentedControl
          aria-label="Level"
          data={Object.keys(SHOWN)}
          value={level}
          onChange={(it) => change({ level: it })}
        />
        <Button
          variant="default"
          onClick={() => download(`/api/orgs/${item.oid}/crawls/${item.id}/logs`)}
        >
          Download the log
        </Button>
      </Group>
      <PagedTable
        label="Log"
        query={query}
        rowKey={(_, index) => index}
        columns={[
          {
            title: "Time",
            visibleFrom: "xs",
            cell: (it) => new Date(it.timestamp).toLocaleTimeString(),
          },
          {
            title: "Level",
            cell: ({ logLevel }) => (
              <Badge color={LEVELS[logLevel][1]}>{LEVELS[logLevel][0]}</Badge>
            ),
          },
          { title: "Message", grow: true, cell: (it) => <Message line={it} /> },
        ]}
        empty={
          <Empty
            title={SHOWN[level]?.logLevel ? `No ${level.toLowerCase()}` : "Nothing is logged yet"}
          />
        }
      />
    </Stack>
  );
}

function Message({ line }: { line: Line }) {
  const details = Object.entries(line.details ?? {}).map(
    ([name, it]) => `${name}: ${typeof it === "string" ? it : JSON.stringify(it)}`,
  );
  return (
    <>
      {line.message}
      <Text size="xs" c="dimmed">
        {details.join(" · ")}
      </Text>
    </>
  );
}
