/** Lets someone who was invited create an account. */

import { Alert, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useMutation } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import { api, client, replyBody, type Schemas } from "@/api/client";
import { ApiError } from "@/api/errors";
import { Form, REQUIRED } from "@/ui/forms";
import { TextLink } from "@/ui/links";
import { useQueryParams } from "@/ui/queryParams";
import { Loaded } from "@/ui/states";
import { AuthLayout, finishLogin } from "./AuthLayout";
import { Invitation } from "./Invitation";
import { NewPassword } from "./NewPassword";

export default function Join() {
  const { token = "" } = useParams({ strict: false });
  const [{ email = "" }] = useQueryParams();
  const query = api.useQuery("get", "/api/users/invite/{token}", {
    params: { path: { token }, query: { email } },
  });
  return (
    <AuthLayout title="Join Crawlyard">
      <Loaded query={query}>{(invite) => <Register invite={invite} token={token} />}</Loaded>
      {query.error && (
        <Text size="sm">
          If you have joined already,{" "}
          <TextLink to="/login" underline="always">
            log in
          </TextLink>
          . Otherwise, ask for a new invitation.
        </Text>
      )}
    </AuthLayout>
  );
}

function Register({ invite, token }: { invite: Schemas["InviteOut"]; token: string }) {
  const { email, orgSlug } = invite;
  const form = useForm({ initialValues: { name: "", password: "" } });
  const join = useMutation({
    // Asking again for the invitation, now used, would show an error on the way out.
    meta: { inlineError: true, skipsRefresh: true },
    async mutationFn({ name, password }: typeof form.values) {
      await client
        .POST("/api/auth/register", { body: { email, name, password, inviteToken: token } })
        .catch(explainExistingAccount);
      const headers = { "Content-Type": "application/x-www-form-urlencoded" };
      return replyBody(
        client.POST("/api/auth/jwt/login", { body: { username: email, password }, headers }),
      );
    },
    onSuccess: (session) => finishLogin(session.access_token, `/orgs/${orgSlug}`),
  });
  return (
    <Form action="Join" wide saving={join} onSubmit={form.onSubmit((it) => join.mutate(it))}>
      <Invitation invite={invite} />
      {invite.unconfirmedAccount && (
        <Alert color="yellow">
          This address has an account that nobody has confirmed. If it is yours, give its password.
          With any other password you take the account over, and its logins and API keys end.
        </Alert>
      )}
      <TextInput label="Email" autoComplete="username" value={email} readOnly variant="filled" />
      <TextInput
        label="Your name"
        autoComplete="name"
        autoFocus
        {...REQUIRED}
        {...form.getInputProps("name")}
      />
      <NewPassword label="Password" {...form.getInputProps("password")} />
    </Form>
  );
}

/** Explains that the account exists already, as it does at someone's second invitation. */
function explainExistingAccount(error: unknown): never {
  if (!(error instanceof ApiError) || error.code !== "invalid_current_password") throw error;
  const message = "This address has an account already. Give its password to join.";
  throw new ApiError(error.status, { message });
}
