/** Lets a logged-in user accept an invitation to an organisation. */

import { Box, Button, Card, Stack } from "@mantine/core";
import { IconUserQuestion } from "@tabler/icons-react";
import { useNavigate, useParams } from "@tanstack/react-router";
import { api } from "@/api/client";
import { queryClient } from "@/api/queries";
import { useLogOut, useUser } from "@/session/context";
import { Page } from "@/ui/Page";
import { useQueryParams } from "@/ui/queryParams";
import { Empty, Loaded } from "@/ui/states";
import { Invitation } from "./Invitation";

export default function AcceptInvite() {
  const mine = useUser().email;
  const switchAccount = useLogOut(location.pathname + location.search);
  const [{ email = mine }] = useQueryParams();
  return (
    <Page title="Invitation">
      <Box maw={560}>
        {email.toLowerCase() === mine ? (
          <PendingInvitation />
        ) : (
          <Empty
            title="This invitation is for another account"
            icon={IconUserQuestion}
            action={<Button onClick={switchAccount}>Switch account</Button>}
          >
            It was sent to {email}, and you are logged in as {mine}.
          </Empty>
        )}
      </Box>
    </Page>
  );
}

function PendingInvitation() {
  const { token = "" } = useParams({ strict: false });
  const navigate = useNavigate();
  const options = { params: { path: { token } } };
  const query = api.useQuery("get", "/api/users/me/invite/{token}", options);
  const accept = api.useMutation("post", "/api/orgs/invite-accept/{token}", {
    meta: { skipsRefresh: true },
    async onSuccess({ org: { slug } }) {
      // The organisation's pages open only once it is among the user's.
      await queryClient.invalidateQueries({ queryKey: ["get", "/api/users/me"] });
      await navigate({ to: "/orgs/$slug", params: { slug }, replace: true });
    },
  });
  return (
    <Loaded query={query}>
      {(invite) => (
        <Card>
          <Stack align="flex-start">
            <Invitation invite={invite} />
            <Button loading={accept.isPending} onClick={() => accept.mutate(options)}>
              Accept invitation
            </Button>
          </Stack>
        </Card>
      )}
    </Loaded>
  );
}
