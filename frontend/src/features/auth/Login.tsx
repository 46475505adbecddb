/** Shows the login form. */

import { Button, PasswordInput, Stack, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api } from "@/api/client";
import { TextLink } from "@/ui/links";
import { useQueryParams } from "@/ui/queryParams";
import { ErrorState } from "@/ui/states";
import { AuthLayout, finishLogin } from "./AuthLayout";

export default function Login() {
  const [{ next }] = useQueryParams();
  const form = useForm({ initialValues: { username: "", password: "" } });
  const logIn = api.useMutation("post", "/api/auth/jwt/login", {
    meta: { inlineError: true },
    onSuccess: (session) => finishLogin(session.access_token, next),
  });
  const headers = { "Content-Type": "application/x-www-form-urlencoded" };
  return (
    <AuthLayout title="Log in">
      <form onSubmit={form.onSubmit((body) => logIn.mutate({ body, headers }))}>
        <Stack>
          <TextInput
            label="Email"
            type="email"
            autoComplete="username"
            required
            withAsterisk={false}
            autoFocus
            {...form.getInputProps("username")}
          />
          <PasswordInput
            label="Password"
            autoComplete="current-password"
            required
            withAsterisk={false}
            {...form.getInputProps("password")}
          />
          <ErrorState error={logIn.error} />
          <Button type="submit" loading={logIn.isPending}>
            Log in
          </Button>
          <TextLink to="/forgot-password" fz="sm" ta="center">
            Forgot your password?
          </TextLink>
        </Stack>
      </form>
    </AuthLayout>
  );
}
