/** Provides the field in which a new password is chosen. */

import { PasswordInput, type PasswordInputProps } from "@mantine/core";
import { REQUIRED } from "@/ui/forms";

/** Takes a new password. It has no `maxLength`, which would silently cut a pasted one short. */
export function NewPassword(props: PasswordInputProps) {
  return (
    <PasswordInput
      label="New password"
      description="8 to 64 characters."
      autoComplete="new-password"
      minLength={8}
      {...REQUIRED}
      {...props}
    />
  );
}
