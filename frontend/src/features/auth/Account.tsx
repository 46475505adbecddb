/** Lets users change their own name, email address and password. */

import { Alert, Button, PasswordInput, Stack, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api } from "@/api/client";
import { useUser } from "@/session/context";
import { Form, REQUIRED } from "@/ui/forms";
import { Page, Section } from "@/ui/Page";
import { NewPassword } from "./NewPassword";

export default function Account() {
  const user = useUser();
  return (
    <Page title="Account">
      <Stack maw={560}>
        {!user.is_verified && <UnconfirmedEmailAlert key={user.email} email={user.email} />}
        <Details />
        <Password />
      </Stack>
    </Page>
  );
}

function UnconfirmedEmailAlert({ email }: { email: string }) {
  const sendsMail = api.useQuery("get", "/api/settings").data?.sendsMail ?? true;
  const ask = api.useMutation("post", "/api/auth/request-verify-token");
  const sent = sendsMail
    ? `A link is on its way to ${email}.`
    : "This server sends no mail, so ask the person who runs it for your link.";
  return (
    <Alert color="yellow" title="Your address is not confirmed" className="anywhere">
      {ask.isSuccess ? (
        `${sent} It works for an hour.`
      ) : (
        <Button
          variant="default"
          size="xs"
          loading={ask.isPending}
          onClick={() => ask.mutate({ body: { email } })}
        >
          Ask for a link
        </Button>
      )}
    </Alert>
  );
}

function Details() {
  const { name, email } = useUser();
  const form = useForm({ initialValues: { name, email, password: "" } });
  const save = api.useMutation("patch", "/api/users/me", {
    meta: { inlineError: true, successMessage: "Saved." },
    onSuccess: () => form.setFieldValue("password", ""),
  });
  return (
    <Section title="About you">
      <Form action="Save" saving={save} onSubmit={form.onSubmit((body) => save.mutate({ body }))}>
        <TextInput label="Name" autoComplete="name" {...REQUIRED} {...form.getInputProps("name")} />
        <TextInput
          label="Email"
          description="You log in with this address."
          type="email"
          autoComplete="email"
          {...REQUIRED}
          {...form.getInputProps("email")}
        />
        {form.values.email.trim().toLowerCase() !== email && (
          <PasswordInput
            label="Your password"
            description="It is needed to change the address."
            autoComplete="current-password"
            {...REQUIRED}
            {...form.getInputProps("password")}
          />
        )}
      </Form>
    </Section>
  );
}

function Password() {
  const { email } = useUser();
  const form = useForm({ initialValues: { password: "", newPassword: "" } });
  const change = api.useMutation("put", "/api/users/me/password-change", {
    meta: {
      inlineError: true,
      successMessage: "Your password is changed, and you are logged out everywhere else.",
    },
    onSuccess: () => form.reset(),
  });
  return (
    <Section title="Password">
      <Form
        action="Change password"
        saving={change}
        onSubmit={form.onSubmit((values) => change.mutate({ body: { email, ...values } }))}
      >
        <PasswordInput
          label="Current password"
          autoComplete="current-password"
          {...REQUIRED}
          {...form.getInputProps("password")}
        />
        <NewPassword {...form.getInputProps("newPassword")} />
      </Form>
    </Section>
  );
}
