/** Names and describes the members' roles, and lets an admin choose one. */

import { Radio, type RadioGroupProps, Stack } from "@mantine/core";
import { ROLES } from "@/session/context";

export type MemberRole = (typeof ROLES)[keyof typeof ROLES];

const DESCRIBED = [
  [ROLES.viewer, "Viewer", "Browses, searches, replays and downloads."],
  [ROLES.crawler, "Crawler", "Also runs crawls, uploads, reviews and publishes collections."],
  [ROLES.admin, "Admin", "Also manages members, keys and settings, and deletes any item."],
] as const;

export const ROLE_OPTIONS = DESCRIBED.map(([role, label]) => ({ value: String(role), label }));
export const roleName = (role: number) => DESCRIBED.find(([it]) => it === role)?.[1] ?? "Superuser";
export const asRole = (value: string) => Number(value) as MemberRole;

export function RoleChoice(props: Omit<RadioGroupProps, "children">) {
  return (
    <Radio.Group label="Role" {...props}>
      <Stack gap="xs" mt="xs">
        {DESCRIBED.map(([role, label, description]) => (
          <Radio key={role} value={String(role)} label={label} description={description} />
        ))}
      </Stack>
    </Radio.Group>
  );
}
