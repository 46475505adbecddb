/** Lets a crawler log in to a site in a browser on the server, and save the login. */

import {
  Badge,
  Button,
  Card,
  Divider,
  Group,
  Loader,
  Modal,
  Stack,
  Text,
  TextInput,
} from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useNavigate, useParams } from "@tanstack/react-router";
import { useRef, useState } from "react";
import { api } from "@/api/client";
import { withScheme } from "@/lib/typedText";
import { useOrg } from "@/session/context";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { useQueryParams } from "@/ui/queryParams";
import { Empty, ErrorState } from "@/ui/states";
import { WithProfile } from "./ProfileDialogs";
import { RemoteScreen } from "./RemoteScreen";
import { useRemoteBrowser } from "./remoteBrowser";
import { SaveProfile } from "./SaveProfile";

/** Shows the browser. `?profile=` names the profile that the login is saved over. */
export default function ProfileBrowser() {
  const { oid, slug } = useOrg();
  const { browserId = "" } = useParams({ strict: false });
  const [{ profile }] = useQueryParams();
  const navigate = useNavigate();
  const { frame, isLive, isClosed, error, send } = useRemoteBrowser(browserId);
  const [isSaving, dialog] = useDisclosure();
  const [typed, setTyped] = useState<string>();
  const saveButton = useRef<HTMLButtonElement>(null);
  const list = { to: "/orgs/$slug/profiles", params: { slug } } as const;
  const leave = () => navigate({ ...list, replace: true });
  const params = { path: { oid, browser_id: browserId } };
  const close = api.useMutation("delete", "/api/orgs/{oid}/profiles/browser/{browser_id}", {
    onSuccess: leave,
  });
  const go = api.useMutation("post", "/api/orgs/{oid}/profiles/browser/{browser_id}/navigate", {
    meta: { skipsRefresh: true },
    onSuccess: () => setTyped(undefined),
  });
  const saving = { browserid: browserId, onSaved: leave };
  return (
    <Page
      title="Log in to the site"
      parent={<TextLink {...list}>Login profiles</TextLink>}
      about={!isClosed && "Log in as you usually would, then save. Nothing here is archived."}
      actions={
        !isClosed && (
          <>
            <Button ref={saveButton} disabled={!frame} onClick={dialog.open}>
              Save login
            </Button>
            <Button
              variant="default"
              loading={close.isPending}
              onClick={() => close.mutate({ params })}
            >
              Close without saving
            </Button>
          </>
        )
      }
    >
      {isClosed ? (
        <Empty
          title="This browser has closed"
          action={<ButtonLink {...list}>Go to login profiles</ButtonLink>}
        >
          A browser closes when its login is saved, two minutes after you leave it, or after an
          hour.
        </Empty>
      ) : frame ? (
        <Stack gap="xs" maw={frame.width}>
          <Card p={0}>
            <form
              onSubmit={(event) => {
                event.preventDefault();
                go.mutate({ params, body: { url: withScheme(typed ?? frame.url) } });
              }}
            >
              <Group gap="xs" p="xs" wrap="nowrap">
                <TextInput
                  aria-label="Address"
                  inputMode="url"
                  autoCapitalize="off"
                  flex={1}
                  value={typed ?? frame.url}
                  onChange={(event) => setTyped(event.currentTarget.value)}
                />
                {!isLive && <Badge color="yellow">Reconnecting</Badge>}
                <Button type="submit" variant="default">
                  Go
                </Button>
              </Group>
            </form>
            <Divider />
            <RemoteScreen frame={frame} send={send} onLeave={() => saveButton.current?.focus()} />
          </Card>
          <Text id="screen-help" size="xs" c="dimmed">
            While the page has the focus, your keys go to it, Tab included. Press Escape to leave
            it. Logins that need a pop-up window do not work.
          </Text>
        </Stack>
      ) : error ? (
        <ErrorState error={error} />
      ) : (
        <Empty title="The browser is starting" action={<Loader size="sm" />}>
          This takes a few seconds, or longer if the servers are busy.
        </Empty>
      )}
      <Modal opened={isSaving} onClose={dialog.close} title="Save this login">
        {profile ? (
          <WithProfile id={profile}>{(it) => <SaveProfile {...saving} profile={it} />}</WithProfile>
        ) : (
          <SaveProfile {...saving} suggestedName={URL.parse(frame?.url ?? "")?.hostname} />
        )}
      </Modal>
    </Page>
  );
}
