import { Alert, Button, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { client } from "@/api/client";
import { ApiError } from "@/api/errors";
import { claimsOf, getToken } from "@/api/token";
import { useAddress } from "@/ui/address";
import { ButtonLink } from "@/ui/links";
import { Loaded } from "@/ui/states";
import { Doorway } from "./Doorway";

export default function Verify() {
  const [{ token = "" }] = useAddress();
  // Anyone can have this link sent to any address, so opening it must not vouch for a stranger.
  const [isMine, setMine] = useState(claimsOf(token).user_id === claimsOf(getToken()).sub);
  if (isMine) return <Confirming token={token} />;
  return (
    <Doorway title="Confirm your address">
      <Text size="sm">
        Confirm only if you chose this account's password. If you did not, someone else has used
        your address, and a new password makes the account yours.
      </Text>
      <Button onClick={() => setMine(true)}>Confirm</Button>
      <ButtonLink to="/forgot-password" variant="default">
        Choose a new password
      </ButtonLink>
    </Doorway>
  );
}

function Confirming({ token }: { token: string }) {
  // A query, since it runs on opening and may be repeated.
  const query = useQuery({ queryKey: ["verify", token], queryFn: () => verify(token) });
  return (
    <Doorway title="Confirm your address">
      <Loaded query={query}>{() => <Alert>Thank you. Your address is confirmed.</Alert>}</Loaded>
      {query.error && <Text size="sm">You can ask for a new link on your account page.</Text>}
      {!query.isPending && <ButtonLink to={query.error ? "/account" : "/"}>Continue</ButtonLink>}
    </Doorway>
  );
}

async function verify(token: string) {
  await client.POST("/api/auth/verify", { body: { token } }).catch((error) => {
    if (!(error instanceof ApiError && error.code === "verify_user_already_verified")) throw error;
  });
  return true;
}
