/** Lists webhook deliveries, and lets an admin send one again. */

import { Badge, Button, Code, Group, Select, Stack, Text, Title } from "@mantine/core";
import { IconWebhook } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { count, dateTime } from "@/lib/format";
import { useOrg } from "@/session/context";
import { PagedTable, useSorting } from "@/ui/DataTable";
import { DialogButton, ROW_BUTTON } from "@/ui/forms";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { Empty } from "@/ui/states";
import { EVENTS } from "./webhookEvents";

type Delivery = Schemas["NotificationOut"];

const OUTCOMES = [
  { value: "all", label: "All deliveries" },
  { value: "delivered", label: "Delivered" },
  { value: "undelivered", label: "Not delivered" },
];

export function Deliveries() {
  const { oid } = useOrg();
  const [{ outcome }, change] = useQueryParams();
  const sorting = useSorting("-created");
  const success = outcome ? outcome === "delivered" : undefined;
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/webhooks",
    { params: { path: { oid }, query: { ...usePaging(), ...sorting, success } } },
    { placeholderData: keepPreviousData, refetchInterval: 3000 },
  );
  return (
    <Stack gap="sm" mt="sm">
      <Group justify="space-between">
        <Title order={2}>Delivery log</Title>
        <Select
          aria-label="Outcome"
          w={170}
          data={OUTCOMES}
          value={outcome ?? "all"}
          onChange={(it) => change({ outcome: it === "all" ? null : it })}
        />
      </Group>
      <PagedTable
        label="Deliveries"
        query={query}
        sorting={sorting}
        rowKey={(it) => it.id}
        empty={
          <Empty title={outcome ? "No delivery matches" : "Nothing sent yet"} icon={IconWebhook} />
        }
        columns={[
          { title: "Event", grow: true, cell: (it) => <Summary delivery={it} /> },
          {
            title: "Attempts",
            visibleFrom: "md",
            alignRight: true,
            cell: (it) => count(it.attempts),
          },
          {
            title: "When",
            visibleFrom: "sm",
            sortBy: "created",
            cell: (it) => dateTime(it.created),
          },
          { title: "Actions", alignRight: true, cell: (it) => <Actions delivery={it} /> },
        ]}
      />
    </Stack>
  );
}

function Summary({ delivery }: { delivery: Delivery }) {
  const { event, success, attempts, lastError, lastStatus } = delivery;
  const [label, color] = success
    ? ["Delivered", "green"]
    : attempts
      ? ["Failed", "red"]
      : ["Sending", "blue"];
  return (
    <>
      <Group gap="xs">
        {EVENTS[event] ?? event}
        <Badge color={color}>{label}</Badge>
      </Group>
      {lastError && (
        <Text size="xs" c="dimmed">
          {lastStatus ? `The receiver refused it, with status ${lastStatus}.` : lastError}
        </Text>
      )}
    </>
  );
}

function Actions({ delivery: { id, oid, body, success, attempts } }: { delivery: Delivery }) {
  const retry = api.useMutation("post", "/api/orgs/{oid}/webhooks/{notification_id}/retry", {
    meta: { successMessage: "It is being sent again." },
  });
  return (
    <Group gap="xs" justify="flex-end" w={{ base: 80, sm: "max-content" }} ml="auto">
      {!success && attempts > 0 && (
        <Button
          {...ROW_BUTTON}
          loading={retry.isPending}
          onClick={() => retry.mutate({ params: { path: { oid, notification_id: id } } })}
        >
          Retry
        </Button>
      )}
      <DialogButton label="Content" width="lg" {...ROW_BUTTON}>
        {() => (
          <Code block className="anywhere" style={{ whiteSpace: "pre-wrap" }}>
            {JSON.stringify(body, null, 2)}
          </Code>
        )}
      </DialogButton>
    </Group>
  );
}
