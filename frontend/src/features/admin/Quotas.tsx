/** Lets the superuser set an organisation's quotas. */

import { SimpleGrid, Text } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api } from "@/api/client";
import { changedFields } from "@/lib/changedFields";
import { readNumber, showNumber } from "@/lib/typedNumber";
import { Form } from "@/ui/forms";
import { NumberBox } from "@/ui/NumberBox";
import type { OrgFormProps } from "./OrgForms";

type Field = {
  name: keyof OrgFormProps["org"]["quotas"];
  label: string;
  unitSize?: number;
  empty: string;
};

const FIELDS: Field[] = [
  { name: "storageQuota", label: "Storage in GB", unitSize: 1e9, empty: "No limit" },
  { name: "maxExecMinutesPerMonth", label: "Minutes a month", empty: "No limit" },
  { name: "maxConcurrentCrawls", label: "Crawls at once", empty: "No limit" },
  { name: "maxPagesPerCrawl", label: "Pages in a crawl", empty: "No limit" },
  { name: "giftedExecMinutes", label: "Gifted minutes", empty: "None" },
  { name: "extraExecMinutes", label: "Extra minutes", empty: "None" },
];

const eachField = <T,>(value: (field: Field) => T) =>
  Object.fromEntries(FIELDS.map((it) => [it.name, value(it)]));

export function Quotas({ org, close }: OrgFormProps) {
  const form = useForm({
    initialValues: eachField(({ name, unitSize }) =>
      org.quotas[name] ? showNumber(org.quotas[name], unitSize) : "",
    ),
    validate: eachField((field) => (text: string) => readNumber(text, field).problem),
  });
  const save = api.useMutation("post", "/api/orgs/{oid}/quotas", {
    meta: { inlineError: true, successMessage: "Saved." },
    onSuccess: close,
  });
  const submit = form.onSubmit((values) => {
    const stored = (typed: typeof values) =>
      eachField((field) => readNumber(typed[field.name] ?? "", field).value ?? 0);
    const body = changedFields(stored(form.getInitialValues()), stored(values));
    save.mutate({ params: { path: { oid: org.id } }, body });
  });
  return (
    <Form action="Save" saving={save} onSubmit={submit}>
      <SimpleGrid cols={2}>
        {FIELDS.map(({ name, label, unitSize, empty }) => (
          <NumberBox
            key={name}
            label={label}
            placeholder={empty}
            rules={{ unitSize }}
            {...form.getInputProps(name)}
            value={form.values[name] ?? ""}
          />
        ))}
      </SimpleGrid>
      <Text size="sm" c="dimmed">
        Gifted and extra minutes are totals that do not renew. They are used after the month's, in
        that order. Setting any of the three limits crawl time.
      </Text>
    </Form>
  );
}
