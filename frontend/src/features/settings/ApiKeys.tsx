/** Lets an admin list, create and revoke API keys. */

import { Alert, Button, Code, Stack, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconKey, IconPlus } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { date, dateTime } from "@/lib/format";
import { ROLES, useOrg } from "@/session/context";
import { asRole, RoleChoice, roleName } from "@/shared/members/roles";
import { CopyField } from "@/ui/CopyField";
import { confirm } from "@/ui/confirm";
import { PagedTable } from "@/ui/DataTable";
import { DialogButton, Form, REQUIRED, ROW_BUTTON } from "@/ui/forms";
import { usePaging } from "@/ui/queryParams";
import { Empty } from "@/ui/states";
import { Toolbar } from "@/ui/Toolbar";
import { McpHint } from "./McpHint";

export function ApiKeys() {
  const { oid } = useOrg();
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/api-keys",
    { params: { path: { oid }, query: usePaging() } },
    { placeholderData: keepPreviousData },
  );
  const revoke = api.useMutation("delete", "/api/orgs/{oid}/api-keys/{key_id}", {
    meta: { successMessage: "The key is revoked." },
  });
  const ask = ({ id, name }: Schemas["ApiKeyOut"]) =>
    confirm({
      title: `Revoke ${name}?`,
      text: "Scripts that use this key stop working at once. Keys and invitations that were made with it end too.",
      action: "Revoke",
      onConfirm: () => revoke.mutate({ params: { path: { oid, key_id: id } } }),
    });
  return (
    <Stack>
      <Toolbar about="A key lets a script or an MCP client act in this organisation, until it is revoked or its maker is removed.">
        <DialogButton label="New API key" leftSection={<IconPlus size={16} />}>
          {(close) => <NewKey close={close} />}
        </DialogButton>
      </Toolbar>
      <PagedTable
        label="API keys"
        query={query}
        rowKey={(it) => it.id}
        empty={<Empty title="No API keys yet" icon={IconKey} />}
        columns={[
          { title: "Name", grow: true, cell: (it) => it.name },
          { title: "Key", visibleFrom: "md", cell: (it) => <Code>{it.hint}…</Code> },
          { title: "Role", visibleFrom: "xs", cell: (it) => roleName(it.role) },
          { title: "Created", visibleFrom: "md", cell: (it) => date(it.created) },
          {
            title: "Last used",
            visibleFrom: "sm",
            cell: (it) => (it.lastUsed ? dateTime(it.lastUsed) : "Never"),
          },
          {
            title: "Actions",
            alignRight: true,
            cell: (it) => (
              <Button {...ROW_BUTTON} aria-label={`Revoke ${it.name}`} onClick={() => ask(it)}>
                Revoke
              </Button>
            ),
          },
        ]}
      />
    </Stack>
  );
}

function NewKey({ close }: { close: () => void }) {
  const { oid } = useOrg();
  const form = useForm({ initialValues: { name: "", role: String(ROLES.viewer) } });
  const create = api.useMutation("post", "/api/orgs/{oid}/api-keys", {
    meta: { inlineError: true },
    gcTime: 0,
  });
  if (create.data) {
    return (
      <Stack>
        <Alert color="yellow">Copy the key now. It is not shown again.</Alert>
        <CopyField label="Key" value={create.data.key} />
        <CopyField label="Address for its calls" value={`${location.origin}/api/orgs/${oid}`} />
        <McpHint apiKey={create.data.key} />
        <Button onClick={close} autoFocus>
          Done
        </Button>
      </Stack>
    );
  }
  return (
    <Form
      action="Create key"
      saving={create}
      onSubmit={form.onSubmit(({ name, role }) =>
        create.mutate({ params: { path: { oid } }, body: { name, role: asRole(role) } }),
      )}
    >
      <TextInput
        label="Name"
        description="What the key does is listed under this name."
        data-autofocus
        {...REQUIRED}
        {...form.getInputProps("name")}
      />
      <RoleChoice {...form.getInputProps("role")} />
    </Form>
  );
}
