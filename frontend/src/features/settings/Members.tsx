/** Lists the members, and lets an admin change a role or remove someone. */

import { Button, Group, Select, Stack, Text } from "@mantine/core";
import { IconUsers } from "@tabler/icons-react";
import { api, type Schemas } from "@/api/client";
import { useOrg, useUser } from "@/session/context";
import { asRole, ROLE_OPTIONS, roleName } from "@/shared/members/roles";
import { confirm } from "@/ui/confirm";
import { DataTable, Pager } from "@/ui/DataTable";
import { ROW_BUTTON } from "@/ui/forms";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { SearchFilter } from "@/ui/SearchFilter";
import { Empty } from "@/ui/states";
import { InviteButton } from "./InviteButton";

type Member = Schemas["MemberOut"];

export function Members() {
  const { org } = useOrg();
  const me = useUser().email;
  const [{ q = "" }] = useQueryParams();
  const { page, pageSize } = usePaging();
  // They come with the organisation, so there is no list route to page.
  const found = Object.values(org.users)
    .filter((it) => `${it.name} ${it.email}`.toLowerCase().includes(q.toLowerCase()))
    .sort((a, b) => a.name.localeCompare(b.name));
  return (
    <Stack>
      <Group>
        <SearchFilter name="q" label="Find a member" />
        <InviteButton />
      </Group>
      {found.length ? (
        <DataTable
          label="Members"
          rows={found.slice((page - 1) * pageSize, page * pageSize)}
          rowKey={(it) => it.email}
          columns={[
            {
              title: "Member",
              grow: true,
              cell: (it) => (
                <>
                  {it.name} {it.email === me && "(you)"}
                  <Text size="xs" c="dimmed">
                    {it.email}
                  </Text>
                </>
              ),
            },
            {
              title: "Role",
              cell: (it) => (it.email === me ? roleName(it.role) : <Controls member={it} />),
            },
          ]}
        />
      ) : (
        <Empty title={q ? "No member matches" : "No members yet"} icon={IconUsers}>
          {!q && "Invite someone to run this organisation."}
        </Empty>
      )}
      <Pager total={found.length} page={page} pageSize={pageSize} />
    </Stack>
  );
}

function Controls({ member: { name, email, role } }: { member: Member }) {
  const params = { path: { oid: useOrg().oid } };
  const change = api.useMutation("patch", "/api/orgs/{oid}/user-role", {
    meta: {
      successMessage: "The role is changed. No key or invitation of theirs has a higher one.",
    },
  });
  const remove = api.useMutation("post", "/api/orgs/{oid}/remove", {
    meta: { successMessage: "The member is removed." },
  });
  return (
    <Group gap="xs" w={{ base: 110, sm: "max-content" }}>
      <Select
        aria-label={`Role of ${name}`}
        size="xs"
        w={110}
        data={ROLE_OPTIONS}
        value={String(role)}
        allowDeselect={false}
        onChange={(it) => it && change.mutate({ params, body: { email, role: asRole(it) } })}
      />
      <Button
        {...ROW_BUTTON}
        aria-label={`Remove ${name}`}
        loading={remove.isPending}
        onClick={() =>
          confirm({
            title: `Remove ${name}?`,
            text: "They lose access at once. The API keys and invitations that they made end too. Their crawls stay.",
            action: "Remove",
            onConfirm: () => remove.mutate({ params, body: { email } }),
          })
        }
      >
        Remove
      </Button>
    </Group>
  );
}
