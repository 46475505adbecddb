/** Assembles the form that creates and edits workflows. */

import { Alert, Button, Group, Stack, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useDebouncedValue } from "@mantine/hooks";
import { IconAlertCircle } from "@tabler/icons-react";
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { plural } from "@/lib/format";
import { useOrg } from "@/session/context";
import { type Draft, nameFromSeed } from "@/shared/workflows/draft";
import { explainRefusal } from "@/shared/workflows/refusals";
import { type Saved, useOpenSaved } from "@/shared/workflows/save";
import { type SavedWorkflow, seedsQuery } from "@/shared/workflows/seeds";
import { Section } from "@/ui/Page";
import { AdvancedFields } from "./AdvancedFields";
import { ScheduleFields } from "./ScheduleFields";
import { ScopeCheck } from "./ScopeCheck";
import { ScopeFields } from "./ScopeFields";
import { SeedsField } from "./SeedsField";

type Props = {
  initial: Draft;
  /** The workflow that is being edited or copied. */
  source?: SavedWorkflow;
  editing?: boolean;
  save: (draft: Draft, initial: Draft, runNow: boolean) => Promise<Saved>;
  cancel: ReactNode;
};

export function WorkflowForm({ initial, source, editing, save, cancel }: Props) {
  const { oid, mayAdd } = useOrg();
  const form = useForm<Draft>({ initialValues: initial });
  const [text] = useDebouncedValue(form.values.seedText, 300);
  const read = useQuery({
    ...seedsQuery(oid, text),
    enabled: !!text.trim(),
    placeholderData: keepPreviousData,
  });
  const urls = (text.trim() && !form.values.config.seedFileId && read.data?.urls) || [];
  const saving = useMutation({
    meta: { inlineError: true },
    mutationFn: (runNow: boolean) => save(form.values, form.getInitialValues(), runNow),
    onMutate: () => form.clearErrors(),
    onSuccess: useOpenSaved(),
    onError(error) {
      const { path, text } = explainRefusal(error);
      if (path) form.setFieldError(path, text);
    },
  });
  const mayRun = mayAdd && !(editing && source?.workflow.isCrawlRunning);
  const button = (runNow: boolean) => ({
    loading: saving.isPending && saving.variables === runNow,
    disabled: saving.isPending && saving.variables !== runNow,
  });
  return (
    <form onSubmit={form.onSubmit(() => saving.mutate(false))}>
      <Stack gap="lg" maw={820}>
        <Section title="What to crawl">
          <SeedsField form={form} read={read} hint={source && seedsHint(source, editing)} />
          <TextInput
            label="Name"
            placeholder={nameFromSeed(urls[0] ?? "") || "Taken from the first seed if left empty"}
            maxLength={500}
            {...form.getInputProps("name")}
          />
        </Section>
        <Section title="Scope">
          <ScopeFields form={form} onlySeed={urls.length === 1 ? urls[0] : undefined} />
          <ScopeCheck
            draft={form.values}
            known={source?.seeds}
            cid={editing && !source?.seeds.length ? source?.workflow.id : undefined}
          />
        </Section>
        <Section title="Schedule">
          <ScheduleFields form={form} />
        </Section>
        <AdvancedFields form={form} />
        {saving.error && (
          <Alert color="red" icon={<IconAlertCircle />} title="Not saved" className="anywhere">
            {explainRefusal(saving.error).text}
          </Alert>
        )}
        <Group gap="xs">
          {mayRun && (
            <Button
              variant={editing ? "default" : "filled"}
              onClick={() => saving.mutate(true)}
              {...button(true)}
            >
              Save and run
            </Button>
          )}
          <Button
            type="submit"
            variant={editing || !mayRun ? "filled" : "default"}
            {...button(false)}
          >
            Save
          </Button>
          {cancel}
        </Group>
      </Stack>
    </form>
  );
}

function seedsHint({ workflow, seeds }: SavedWorkflow, editing?: boolean) {
  const all = plural(workflow.seedCount, "seed");
  if (seeds.length) return editing ? "" : "A password in one of them is not copied.";
  if (editing) return `Leave this empty to keep the workflow's ${all}.`;
  return workflow.config?.seedFileId ? "" : `The original's ${all} are too many to copy.`;
}
