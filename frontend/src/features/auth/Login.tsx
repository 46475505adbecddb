import { Button, PasswordInput, Stack, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api } from "@/api/client";
import { useAddress } from "@/ui/address";
import { TextLink } from "@/ui/links";
import { ErrorState } from "@/ui/states";
import { Doorway, enter } from "./Doorway";

export default function Login() {
  const [{ next }] = useAddress();
  const form = useForm({ initialValues: { username: "", password: "" } });
  const logIn = api.useMutation("post", "/api/auth/jwt/login", {
    meta: { inline: true },
    onSuccess: (session) => enter(session.access_token, next),
  });
  const headers = { "Content-Type": "application/x-www-form-urlencoded" };
  return (
    <Doorway title="Log in">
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
    </Doorway>
  );
}
