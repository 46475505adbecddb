/** Lets someone ask for a link that resets their password. */

import { Alert, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api } from "@/api/client";
import { Form, REQUIRED } from "@/ui/forms";
import { TextLink } from "@/ui/links";
import { AuthLayout } from "./AuthLayout";

export default function ForgotPassword() {
  const sendsMail = api.useQuery("get", "/api/settings").data?.sendsMail ?? true;
  const form = useForm({ initialValues: { email: "" } });
  const ask = api.useMutation("post", "/api/auth/forgot-password", { meta: { inlineError: true } });
  return (
    <AuthLayout title="Reset your password">
      {ask.isSuccess ? (
        <Alert className="anywhere">
          If {form.values.email} has an account,{" "}
          {sendsMail
            ? "a link is on its way there."
            : "a link is ready. This server sends no mail, so ask the person who runs it for the link."}{" "}
          It works for an hour.
        </Alert>
      ) : (
        <Form
          action="Ask for a link"
          wide
          saving={ask}
          onSubmit={form.onSubmit((body) => ask.mutate({ body }))}
        >
          <Text size="sm">You will get a link with which to choose a new one.</Text>
          <TextInput
            label="Email"
            type="email"
            autoComplete="username"
            autoFocus
            {...REQUIRED}
            {...form.getInputProps("email")}
          />
        </Form>
      )}
      <TextLink to="/login" fz="sm" ta="center">
        Back to the login
      </TextLink>
    </AuthLayout>
  );
}
