/** Lets an admin invite someone to the organisation. */

import { Button, Stack, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconUserPlus } from "@tabler/icons-react";
import { api } from "@/api/client";
import { ROLES, useOrg } from "@/session/context";
import { asRole, RoleChoice } from "@/shared/members/roles";
import { CopyField } from "@/ui/CopyField";
import { DialogButton, Form, REQUIRED } from "@/ui/forms";

export function InviteButton() {
  return (
    <DialogButton label="Invite someone" leftSection={<IconUserPlus size={16} />}>
      {(close) => <Invite close={close} />}
    </DialogButton>
  );
}

function Invite({ close }: { close: () => void }) {
  const { oid } = useOrg();
  const sendsMail = api.useQuery("get", "/api/settings").data?.sendsMail;
  const form = useForm({ initialValues: { email: "", role: String(ROLES.viewer) } });
  const invite = api.useMutation("post", "/api/orgs/{oid}/invite", { meta: { inlineError: true } });
  if (invite.data) {
    return (
      <Stack>
        <Text size="sm" role="status">
          {sendsMail
            ? `The invitation is on its way to ${form.values.email}. You can also pass on this link, but only the mailed one confirms their address.`
            : `This server sends no mail, so pass this link on to ${form.values.email} yourself.`}{" "}
          It works once, within 7 days, and is not shown here again.
        </Text>
        <CopyField label="Invitation link" value={invite.data.link} />
        <Button onClick={close} autoFocus>
          Done
        </Button>
      </Stack>
    );
  }
  return (
    <Form
      action="Invite"
      saving={invite}
      onSubmit={form.onSubmit(({ email, role }) =>
        invite.mutate({ params: { path: { oid } }, body: { email, role: asRole(role) } }),
      )}
    >
      <TextInput
        label="Email"
        type="email"
        data-autofocus
        {...REQUIRED}
        {...form.getInputProps("email")}
      />
      <RoleChoice {...form.getInputProps("role")} />
    </Form>
  );
}
