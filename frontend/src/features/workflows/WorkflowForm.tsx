/** Assembles the form that creates and edits workflows. */

import { Alert, Button, Group, Stack, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconAlertCircle } from "@tabler/icons-react";
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { client } from "@/api/client";
import { plural } from "@/lib/format";
import { useOrg } from "@/session/context";
import { RestoredNotice, useKeptForm } from "@/session/keptForm";
import { type Draft, nameFromSeed } from "@/shared/workflows/draft";
import { explainRefusal } from "@/shared/workflows/refusals";
import { type Saved, useOpenSaved } from "@/shared/workflows/save";
import { type SavedWorkflow, seedsQuery } from "@/shared/workflows/seeds";
import { Section } from "@/ui/Page";
import { AdvancedFields } from "./AdvancedFields";
import { DedupeField } from "./DedupeField";
import { ScheduleFields } from "./ScheduleFields";
import { ScopeCheck } from "./ScopeCheck";
import { ScopeFields } from "./ScopeFields";
import { SeedsField } from "./SeedsField";
import { TrialSection } from "./TrialSection";

type Props = {
  initial: Draft;
  /** The workflow that is being edited or copied. */
  source?: SavedWorkflow;
  editing?: boolean;
  save: (draft: Draft, initial: Draft, runNow: boolean) => Promise<Saved>;
  /** Shows the link that leaves the form. */
  cancel: (discard: () => void) => ReactNode;
};

export function WorkflowForm({ initial, source, editing, save, cancel }: Props) {
  const { oid, mayAdd } = useOrg();
  const name = `workflow.${editing ? "edit" : "new"}.${source?.workflow.id ?? ""}`;
  const kept = useKeptForm(name, initial, { urlField: "seedText" });
  const { form } = kept;
  const openSaved = useOpenSaved();
  const [text] = useDebouncedValue(form.values.seedText, 300);
  const read = useQuery({
    ...seedsQuery(oid, text),
    enabled: !!text.trim(),
    placeholderData: keepPreviousData,
  });
  const urls = (text.trim() && !form.values.config.seedFileId && read.data?.urls) || [];
  const saving = useMutation({
    meta: { inlineError: true },
    mutationFn: (runNow: boolean) => save(form.values, kept.initial, runNow),
    onMutate: () => form.clearErrors(),
    onSuccess(saved) {
      kept.markSaved();
      return openSaved(saved);
    },
    onError(error) {
      const { path, text } = explainRefusal(error);
      if (path) form.setFieldError(path, text);
      for (const [at, it] of Object.entries(form.values.mistyped))
        form.setFieldError(at, it.problem);
    },
  });
  // A file that was never saved would take up storage. The server keeps one that is in use.
  function removeFile() {
    const file_id = form.values.config.seedFileId;
    form.setFieldValue("config.seedFileId", null);
    if (!file_id || file_id === initial.config.seedFileId) return;
    const params = { path: { oid, file_id } };
    void client.DELETE("/api/orgs/{oid}/files/{file_id}", { params }).catch(() => {});
  }
  function discard() {
    removeFile();
    kept.discard();
    saving.reset();
  }
  const mayRun = mayAdd && !(editing && source?.workflow.isCrawlRunning);
  const button = (runNow: boolean) => ({
    loading: saving.isPending && saving.variables === runNow,
    disabled: saving.isPending && saving.variables !== runNow,
  });
  return (
    <form onSubmit={form.onSubmit(() => saving.mutate(false))}>
      <Stack key={kept.discards} gap="lg" maw={820}>
        <RestoredNotice restored={kept.restored} discard={discard} />
        <Section title="What to crawl">
          <SeedsField
            form={form}
            read={read}
            onRemoveFile={removeFile}
            hint={source && seedsHint(source, editing)}
          />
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
        <TrialSection
          form={form}
          known={source?.seeds}
          cid={editing ? source?.workflow.id : undefined}
        />
        <Section title="Schedule">
          <ScheduleFields form={form} />
        </Section>
        <Section title="Recrawls">
          <DedupeField form={form} isNew={!source} />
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
          {cancel(discard)}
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
