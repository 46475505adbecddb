import { Alert } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api } from "@/api/client";
import { useAddress } from "@/ui/address";
import { Form } from "@/ui/forms";
import { ButtonLink, TextLink } from "@/ui/links";
import { Doorway } from "./Doorway";
import { NewPassword } from "./NewPassword";

export default function ResetPassword() {
  const [{ token }] = useAddress();
  const form = useForm({ initialValues: { password: "" } });
  const reset = api.useMutation("post", "/api/auth/reset-password", { meta: { inline: true } });
  if (reset.isSuccess) {
    return (
      <Doorway title="Your password is changed">
        <Alert>You have been logged out everywhere. Log in with the new password.</Alert>
        <ButtonLink to="/login">Log in</ButtonLink>
      </Doorway>
    );
  }
  return (
    <Doorway title="Choose a new password">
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
    </Doorway>
  );
}
