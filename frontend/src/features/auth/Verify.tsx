/** Confirms an email address from the link that was sent to it. */

import { Alert, Button, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { client } from "@/api/client";
import { ApiError } from "@/api/errors";
import { claimsOf, getToken } from "@/api/token";
import { ButtonLink } from "@/ui/links";
import { useQueryParams } from "@/ui/queryParams";
import { Loaded } from "@/ui/states";
import { AuthLayout } from "./AuthLayout";

export default function Verify() {
  const [{ token = "" }] = useQueryParams();
  // Anyone can have this link sent to any address, so opening it must not vouch for a stranger.
  const [isMine, setMine] = useState(claimsOf(token).user_id === claimsOf(getToken()).sub);
  if (isMine) return <VerifyResult token={token} />;
  return (
    <AuthLayout title="Confirm your address">
      <Text size="sm">
        Confirm only if you chose this account's password. If you did not, someone else has used
        your address, and a new password makes the account yours.
      </Text>
      <Button onClick={() => setMine(true)}>Confirm</Button>
      <ButtonLink to="/forgot-password" variant="default">
        Choose a new password
      </ButtonLink>
    </AuthLayout>
  );
}

function VerifyResult({ token }: { token: string }) {
  // A query, since it runs on opening and may be repeated.
  const query = useQuery({ queryKey: ["verify", token], queryFn: () => verify(token) });
  return (
    <AuthLayout title="Confirm your address">
      <Loaded query={query}>{() => <Alert>Thank you. Your address is confirmed.</Alert>}</Loaded>
      {query.error && <Text size="sm">You can ask for a new link on your account page.</Text>}
      {!query.isPending && <ButtonLink to={query.error ? "/account" : "/"}>Continue</ButtonLink>}
    </AuthLayout>
  );
}

async function verify(token: string) {
  await client.POST("/api/auth/verify", { body: { token } }).catch((error) => {
    if (!(error instanceof ApiError && error.code === "verify_user_already_verified")) throw error;
  });
  return true;
}
