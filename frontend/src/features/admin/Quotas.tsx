/** Lets the superuser set an organisation's quotas. */

import { NumberInput, SimpleGrid, Text } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api } from "@/api/client";
import { changedFields } from "@/lib/changedFields";
import { Form } from "@/ui/forms";
import type { OrgFormProps } from "./OrgForms";

const FIELDS = [
  { name: "storageQuota", label: "Storage in GB", unit: 1e9, empty: "No limit" },
  { name: "maxExecMinutesPerMonth", label: "Minutes a month", unit: 1, empty: "No limit" },
  { name: "maxConcurrentCrawls", label: "Crawls at once", unit: 1, empty: "No limit" },
  { name: "maxPagesPerCrawl", label: "Pages in a crawl", unit: 1, empty: "No limit" },
  { name: "giftedExecMinutes", label: "Gifted minutes", unit: 1, empty: "None" },
  { name: "extraExecMinutes", label: "Extra minutes", unit: 1, empty: "None" },
] as const;

const eachField = <T,>(value: (field: (typeof FIELDS)[number]) => T) =>
  Object.fromEntries(FIELDS.map((it) => [it.name, value(it)]));

export function Quotas({ org, close }: OrgFormProps) {
  const form = useForm({
    initialValues: eachField(({ name, unit }) => (org.quotas[name] ?? 0) / unit || ""),
  });
  const save = api.useMutation("post", "/api/orgs/{oid}/quotas", {
    meta: { inlineError: true, successMessage: "Saved." },
    onSuccess: close,
  });
  const submit = form.onSubmit((values) => {
    const stored = (typed: typeof values) =>
      eachField(({ name, unit }) => Math.round(Number(typed[name]) * unit));
    const body = changedFields(stored(form.getInitialValues()), stored(values));
    save.mutate({ params: { path: { oid: org.id } }, body });
  });
  return (
    <Form action="Save" saving={save} onSubmit={submit}>
      <SimpleGrid cols={2}>
        {FIELDS.map(({ name, label, unit, empty }) => (
          <NumberInput
            key={name}
            label={label}
            placeholder={empty}
            allowNegative={false}
            allowDecimal={unit > 1}
            hideControls
            {...form.getInputProps(name)}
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
