/** Lists the open invitations, and lets an admin withdraw one. */

import { Button, Stack } from "@mantine/core";
import { IconMail } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { api } from "@/api/client";
import { date } from "@/lib/format";
import { useOrg } from "@/session/context";
import { roleName } from "@/shared/members/roles";
import { confirm } from "@/ui/confirm";
import { PagedTable } from "@/ui/DataTable";
import { ROW_BUTTON } from "@/ui/forms";
import { usePaging } from "@/ui/queryParams";
import { Empty } from "@/ui/states";
import { Toolbar } from "@/ui/Toolbar";
import { InviteButton } from "./InviteButton";

export function Invitations() {
  const path = { oid: useOrg().oid };
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/invites",
    { params: { path, query: usePaging() } },
    { placeholderData: keepPreviousData },
  );
  const withdraw = api.useMutation("post", "/api/orgs/{oid}/invites/delete", {
    meta: { successMessage: "The invitation is withdrawn." },
  });
  const ask = (email: string) =>
    confirm({
      title: "Withdraw this invitation?",
      text: `The link for ${email} stops working.`,
      action: "Withdraw",
      onConfirm: () => withdraw.mutate({ params: { path }, body: { email } }),
    });
  return (
    <Stack>
      <Toolbar about="An invitation lasts 7 days. For a new link, withdraw it and invite again.">
        <InviteButton />
      </Toolbar>
      <PagedTable
        label="Invitations"
        query={query}
        rowKey={(it) => it.email}
        empty={<Empty title="No invitation is waiting for an answer" icon={IconMail} />}
        columns={[
          { title: "Email", grow: true, cell: (it) => it.email },
          { title: "Role", visibleFrom: "xs", cell: (it) => roleName(it.role) },
          { title: "Invited by", visibleFrom: "md", cell: (it) => it.inviterName },
          { title: "Invited", visibleFrom: "sm", cell: (it) => date(it.created) },
          {
            title: "Actions",
            alignRight: true,
            cell: ({ email }) => (
              <Button {...ROW_BUTTON} aria-label={`Withdraw ${email}`} onClick={() => ask(email)}>
                Withdraw
              </Button>
            ),
          },
        ]}
      />
    </Stack>
  );
}
