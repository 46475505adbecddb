/** Provides the workflow form's fields for logins, proxies and browser identity. */

import { Select, SimpleGrid, TextInput } from "@mantine/core";
import { api } from "@/api/client";
import { useOrg } from "@/session/context";
import type { DraftForm } from "@/shared/workflows/draft";
import { ErrorState } from "@/ui/states";
import { CheckboxField, LinesField, textProps } from "./fields";

export function AccessFields({ form }: { form: DraftForm }) {
  const params = { path: { oid: useOrg().oid } };
  const profiles = api.useQuery("get", "/api/orgs/{oid}/profiles", {
    params: { ...params, query: { sortBy: "name", sortDirection: 1 } },
  });
  const proxies = api.useQuery("get", "/api/orgs/{oid}/crawlconfigs/crawler-proxies", { params });
  const channels = api.useQuery("get", "/api/orgs/{oid}/crawlconfigs/crawler-channels", { params });
  // A saved choice that the server no longer offers has to show, so that it can be changed.
  const withSaved = (offered: { id: string }[] = [], saved: string) =>
    [...new Set([...offered.map((it) => it.id), saved])].filter(Boolean);
  const proxyIds = withSaved(proxies.data?.servers, form.values.proxyId);
  const channelIds = withSaved(channels.data?.channels, form.values.crawlerChannel);
  const optional = (path: "profileid" | "proxyId") => ({
    value: form.values[path] || null,
    error: form.errors[path],
    onChange: (value: string | null) => form.setFieldValue(path, value ?? ""),
    placeholder: "None",
    clearable: true,
  });
  return (
    <>
      <ErrorState error={profiles.error} retry={profiles.refetch} />
      <Select
        label="Login profile"
        description="The crawl sees the site as the profile's user does."
        data={profiles.data?.items.map((it) => ({ value: it.id, label: it.name }))}
        searchable
        nothingFoundMessage="None found. They are made under Login profiles."
        {...optional("profileid")}
      />
      <TextInput
        label="Sign of being logged in"
        description="A CSS selector or a text that logged-in pages have. Optional: the crawl also notices a lost login by itself, and pauses."
        placeholder="Such as #user-menu or My account"
        maxLength={500}
        autoCapitalize="off"
        spellCheck={false}
        {...textProps(form, "config.loggedInCheck")}
      />
      <LinesField
        form={form}
        path="config.allowActions"
        label="Actions to allow"
        description="A crawl with a login skips links that look as if they would change the site or log out. Addresses that match one of these regular expressions are requested all the same; one on each line."
        placeholder="/export\?token="
      />
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <TextInput
          label="Language to ask for"
          placeholder="Such as da or pt-BR"
          {...textProps(form, "config.lang")}
        />
        <TextInput
          label="User agent"
          placeholder="Chrome's, with Crawlyard's name"
          {...textProps(form, "config.userAgent")}
        />
        {proxyIds.length > 0 && <Select label="Proxy" data={proxyIds} {...optional("proxyId")} />}
        {channelIds.length > 1 && (
          <Select
            label="Crawler version"
            data={channelIds}
            allowDeselect={false}
            {...form.getInputProps("crawlerChannel")}
          />
        )}
      </SimpleGrid>
      <CheckboxField
        form={form}
        path="config.sessionPool"
        label="Use many sessions"
        description="Each has its own cookies, and one that the site refuses is replaced."
      />
    </>
  );
}
