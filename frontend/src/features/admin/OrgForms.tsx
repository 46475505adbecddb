/** Lets the superuser create an organisation, make it read-only or delete it. */

import { Switch, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api, type Schemas } from "@/api/client";
import { bytes } from "@/lib/format";
import { Form, REQUIRED } from "@/ui/forms";
import { useQueryParams } from "@/ui/queryParams";

export type Org = Schemas["OrgOut"];
export type OrgFormProps = { org: Org; close: () => void };

export function NewOrgForm({ close }: { close: () => void }) {
  const [, change] = useQueryParams();
  const form = useForm({ initialValues: { name: "", slug: "" } });
  const create = api.useMutation("post", "/api/orgs/create", {
    meta: {
      inlineError: true,
      successMessage: "The organisation is created. Next, invite its first admin.",
    },
    onSuccess(_, { body }) {
      close();
      // Or it could be on any page of the list.
      void change({ q: body.name.slice(0, 200) });
    },
  });
  return (
    <Form
      action="Create"
      saving={create}
      onSubmit={form.onSubmit((body) => create.mutate({ body }))}
    >
      <TextInput label="Name" data-autofocus {...REQUIRED} {...form.getInputProps("name")} />
      <TextInput
        label="Short name"
        description="For links. Leave it empty to have one made from the name."
        {...form.getInputProps("slug")}
      />
    </Form>
  );
}

export function ReadOnlyForm({ org, close }: OrgFormProps) {
  const form = useForm({
    initialValues: { readOnly: org.readOnly, readOnlyReason: org.readOnlyReason ?? "" },
  });
  const save = api.useMutation("post", "/api/orgs/{oid}/read-only", {
    meta: { inlineError: true, successMessage: "Saved." },
    onSuccess: close,
  });
  return (
    <Form
      action="Save"
      saving={save}
      onSubmit={form.onSubmit((body) => save.mutate({ params: { path: { oid: org.id } }, body }))}
    >
      <Switch
        label="Make it read-only"
        description={`Members can replay and download, but not crawl or upload. Running crawls ${org.pauseOnQuota ? "pause" : "stop"}.`}
        {...form.getInputProps("readOnly", { type: "checkbox" })}
      />
      {form.values.readOnly && (
        <TextInput
          label="Reason"
          description="Members see this on every page."
          {...form.getInputProps("readOnlyReason")}
        />
      )}
    </Form>
  );
}

export function DeleteOrgForm({ org, close }: OrgFormProps) {
  const form = useForm({ initialValues: { slug: "" } });
  const remove = api.useMutation("delete", "/api/orgs/{oid}", {
    meta: { inlineError: true, successMessage: "The organisation is deleted." },
    onSuccess: close,
  });
  return (
    <Form
      action="Delete for good"
      danger
      disabled={form.values.slug.trim() !== org.slug}
      saving={remove}
      onSubmit={form.onSubmit(() => remove.mutate({ params: { path: { oid: org.id } } }))}
    >
      <Text size="sm">
        This deletes its workflows, collections and archives ({bytes(org.bytesStored)}), and the
        accounts that belong to no other organisation. It cannot be undone.
      </Text>
      <TextInput
        label={`Type ${org.slug} to confirm`}
        autoComplete="off"
        data-autofocus
        {...form.getInputProps("slug")}
      />
    </Form>
  );
}
