import { Alert, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { client } from "@/api/client";
import { ApiError } from "@/api/errors";
import { useAddress } from "@/ui/address";
import { ButtonLink } from "@/ui/links";
import { Loaded } from "@/ui/states";
import { Doorway } from "./Doorway";

export default function Verify() {
  const [{ token = "" }] = useAddress();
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
