/** Provides the dialogs that start a login or edit a profile. */

import {
  Button,
  Checkbox,
  Modal,
  SegmentedControl,
  Select,
  Stack,
  Text,
  TextInput,
} from "@mantine/core";
import { useForm } from "@mantine/form";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { api, type Schemas } from "@/api/client";
import { withScheme } from "@/lib/typedText";
import { useOrg } from "@/session/context";
import { explainRefusal } from "@/shared/workflows/refusals";
import { useQueryParams } from "@/ui/queryParams";
import { Loaded } from "@/ui/states";
import { ImportCookies } from "./ImportCookies";
import { SaveProfile } from "./SaveProfile";

type Profile = Schemas["ProfileFull"];

/**
 * Opens the dialog that the address asks for. `?login=` starts a login, for `new` or for a
 * profile's id. `?edit=` renames a profile.
 */
export function ProfileDialogs() {
  const [{ page, login, edit }, change] = useQueryParams();
  const close = () => change({ page, login: null, edit: null });
  return (
    <>
      <Modal
        opened={!!login}
        onClose={close}
        title={login === "new" ? "New login profile" : "Log in again"}
      >
        {login === "new" ? (
          <LogIn onSaved={close} />
        ) : (
          login && (
            <WithProfile id={login}>{(it) => <LogIn profile={it} onSaved={close} />}</WithProfile>
          )
        )}
      </Modal>
      <Modal opened={!!edit} onClose={close} title="Edit details">
        {edit && (
          <WithProfile id={edit}>
            {(it) => <SaveProfile profile={it} onSaved={close} />}
          </WithProfile>
        )}
      </Modal>
    </>
  );
}

type WithProps = { id: string; children: (profile: Profile) => ReactNode };

export function WithProfile({ id, children }: WithProps) {
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/profiles/{profile_id}",
    { params: { path: { oid: useOrg().oid, profile_id: id } } },
    // A form reads its values once, so it must not start from an old copy.
    { gcTime: 0 },
  );
  return <Loaded query={query}>{children}</Loaded>;
}

function LogIn({ profile, onSaved }: { profile?: Profile; onSaved: () => unknown }) {
  const [way, setWay] = useState("browser");
  return (
    <Stack>
      <SegmentedControl
        aria-label="How to log in"
        value={way}
        onChange={setWay}
        data={[
          { value: "browser", label: "In a browser" },
          { value: "file", label: "From a cookie file" },
        ]}
      />
      {way === "browser" ? (
        <OpenBrowser profile={profile} />
      ) : (
        <ImportCookies profile={profile} onSaved={onSaved} />
      )}
    </Stack>
  );
}

function OpenBrowser({ profile }: { profile?: Profile }) {
  const { oid, slug } = useOrg();
  const params = { path: { oid } };
  const navigate = useNavigate();
  const form = useForm({
    initialValues: {
      url: profile?.origins[0] ?? "",
      proxyId: profile?.proxyId ?? null,
      skipTlsVerification: false,
    },
  });
  const proxies = api.useQuery("get", "/api/orgs/{oid}/crawlconfigs/crawler-proxies", { params });
  const open = api.useMutation("post", "/api/orgs/{oid}/profiles/browser", {
    meta: { inlineError: true, skipsRefresh: true },
    onError: (error) => form.setFieldError("url", explainRefusal(error).text),
    onSuccess: ({ browserid }) =>
      navigate({
        to: "/orgs/$slug/profiles/browser/$browserId",
        params: { slug, browserId: browserid },
        search: { profile: profile?.id },
        replace: true,
      }),
  });
  const submit = form.onSubmit(({ url, proxyId, skipTlsVerification }) =>
    open.mutate({
      params,
      body: {
        url: withScheme(url),
        proxyId: proxyId ?? "",
        profileId: profile?.id,
        skipTlsVerification,
      },
    }),
  );
  return (
    <form onSubmit={submit}>
      <Stack>
        <TextInput
          label="Address of the login page"
          placeholder="example.org/login"
          inputMode="url"
          autoCapitalize="off"
          required
          withAsterisk={false}
          data-autofocus
          {...form.getInputProps("url")}
        />
        {!!proxies.data?.servers.length && (
          <Select
            label="Proxy"
            placeholder="None"
            data={proxies.data.servers.map((it) => ({ value: it.id, label: it.label }))}
            clearable
            {...form.getInputProps("proxyId")}
          />
        )}
        <Checkbox
          label="Accept bad TLS certificates"
          description="Another server could then pose as the site, and read your password."
          {...form.getInputProps("skipTlsVerification", { type: "checkbox" })}
        />
        <Text size="sm" c="dimmed">
          A browser opens on the server, and only you can use it. It uses crawl minutes until you
          save or close it.
        </Text>
        <Button type="submit" loading={open.isPending}>
          Open browser
        </Button>
      </Stack>
    </form>
  );
}
