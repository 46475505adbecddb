/** Lets someone who has a reset link choose a new password. */

import { Alert } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api } from "@/api/client";
import { Form } from "@/ui/forms";
import { ButtonLink, TextLink } from "@/ui/links";
import { useQueryParams } from "@/ui/queryParams";
import { AuthLayout } from "./AuthLayout";
import { NewPassword } from "./NewPassword";

export default function ResetPassword() {
  const [{ token }] = useQueryParams();
  const form = useForm({ initialValues: { password: "" } });
  const reset = api.useMutation("post", "/api/auth/reset-password", {
    meta: { inlineError: true },
  });
  if (reset.isSuccess) {
    return (
      <AuthLayout title="Your password is changed">
        <Alert>You have been logged out everywhere. Log in with the new password.</Alert>
        <ButtonLink to="/login">Log in</ButtonLink>
      </AuthLayout>
    );
  }
  return (
    <AuthLayout title="Choose a new password">
      {token ? (
        <Form
          action="Change password"
          wide
          saving={reset}
          onSubmit={form.onSubmit(({ password }) => reset.mutate({ body: { token, password } }))}
        >
          <NewPassword autoFocus {...form.getInputProps("password")} />
        </Form>
      ) : (
        <Alert color="red">This link is incomplete. Copy the whole of it, and try again.</Alert>
      )}
      <TextLink to="/forgot-password" fz="sm" ta="center">
        Ask for a new link
      </TextLink>
    </AuthLayout>
  );
}
