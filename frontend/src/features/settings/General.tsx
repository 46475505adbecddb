/** Sets an organisation's name, its public gallery and what happens at a quota. */

import { Stack, Switch, Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api } from "@/api/client";
import { useOrg } from "@/session/context";
import { RestoredNotice, useKeptForm } from "@/session/keptForm";
import { Form, REQUIRED } from "@/ui/forms";
import { ButtonLink } from "@/ui/links";
import { Section } from "@/ui/Page";

export function General() {
  return (
    <Stack maw={720}>
      <RenameOrg />
      <PublicProfile />
      <PauseOnQuota />
    </Stack>
  );
}

function RenameOrg() {
  const { oid, org } = useOrg();
  const form = useForm({ initialValues: { name: org.name, slug: org.slug } });
  const rename = api.useMutation("post", "/api/orgs/{oid}/rename", {
    meta: { inlineError: true, successMessage: "Saved." },
    onSuccess(_, { body: { slug } }) {
      // The address that is open has ceased to exist.
      if (slug && slug !== org.slug) location.replace(`/orgs/${encodeURIComponent(slug)}/settings`);
    },
  });
  return (
    <Section title="Organisation">
      <Form
        action="Save"
        saving={rename}
        onSubmit={form.onSubmit((body) => rename.mutate({ params: { path: { oid } }, body }))}
      >
        <TextInput label="Name" {...REQUIRED} {...form.getInputProps("name")} />
        <TextInput
          label="Short name"
          description="It is part of every link to this organisation, public ones too. If you change it, the old links stop working."
          {...REQUIRED}
          {...form.getInputProps("slug")}
        />
      </Form>
    </Section>
  );
}

function PublicProfile() {
  const { oid, slug, org } = useOrg();
  const { form, markSaved, ...kept } = useKeptForm("gallery", {
    enablePublicProfile: org.enablePublicProfile,
    publicDescription: org.publicDescription ?? "",
    publicUrl: org.publicUrl ?? "",
  });
  const save = api.useMutation("post", "/api/orgs/{oid}/public-profile", {
    onSuccess: markSaved,
    meta: { inlineError: true, successMessage: "Saved." },
  });
  return (
    <Section
      title="Public gallery"
      about="One page that lists your public collections, for anyone, without a login."
      actions={
        org.enablePublicProfile && (
          <ButtonLink to="/explore/$slug" params={{ slug }} variant="default" size="xs">
            Open the gallery
          </ButtonLink>
        )
      }
    >
      <Form
        action="Save"
        saving={save}
        onSubmit={form.onSubmit((body) => save.mutate({ params: { path: { oid } }, body }))}
      >
        <RestoredNotice {...kept} />
        <Switch
          label="Show the gallery"
          {...form.getInputProps("enablePublicProfile", { type: "checkbox" })}
        />
        <Textarea
          label="Introduction"
          autosize
          minRows={3}
          {...form.getInputProps("publicDescription")}
        />
        <TextInput
          label="Website"
          type="url"
          placeholder="https://"
          {...form.getInputProps("publicUrl")}
        />
      </Form>
    </Section>
  );
}

function PauseOnQuota() {
  const { oid, org } = useOrg();
  const form = useForm({ initialValues: { pauseOnQuota: org.pauseOnQuota } });
  const save = api.useMutation("post", "/api/orgs/{oid}/pause-on-quota", {
    meta: { inlineError: true, successMessage: "Saved." },
  });
  return (
    <Section title="When storage or minutes run out">
      <Form
        action="Save"
        saving={save}
        onSubmit={form.onSubmit((body) => save.mutate({ params: { path: { oid } }, body }))}
      >
        <Switch
          label="Pause running crawls instead of stopping them"
          description="A paused crawl can be resumed once there is room. Either way it keeps what it captured."
          {...form.getInputProps("pauseOnQuota", { type: "checkbox" })}
        />
      </Form>
    </Section>
  );
}
