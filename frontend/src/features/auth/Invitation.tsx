/** Says who sent an invitation, to which organisation and for which role. */

import { Text } from "@mantine/core";
import type { Schemas } from "@/api/client";
import { roleName } from "@/shared/members/roles";

export function Invitation({ invite }: { invite: Schemas["InviteOut"] }) {
  return (
    <Text size="sm">
      {invite.inviterName} invites you to <b>{invite.orgName}</b>, with the role of{" "}
      {roleName(invite.role).toLowerCase()}.
    </Text>
  );
}
