import { PasswordInput, type PasswordInputProps } from "@mantine/core";
import { REQUIRED } from "@/ui/forms";

/** It has no `maxLength`, which would cut a pasted password short without a word. */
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
