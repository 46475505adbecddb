/** Provides the workflow form's choice of whether unchanged content is stored again. */

import { Select, TextInput } from "@mantine/core";
import { DEDUPE_CHOICES, DEDUPE_LABEL, describeDedupe } from "@/shared/workflows/dedupe";
import type { DraftForm } from "@/shared/workflows/draft";

const WHOLE = "Each crawl still replays and downloads whole, and any of them can be deleted.";
const EFFECTS = {
  workflow: `A crawl reuses what this workflow's earlier crawls stored. ${WHOLE}`,
  org: `A crawl reuses what other workflows stored too, unless they store everything again. ${WHOLE}`,
  off: "Each crawl fetches and stores a full copy, which uses the most storage.",
};

export function DedupeField({ form }: { form: DraftForm }) {
  const { config, dedupeCollId } = form.values;
  if (dedupeCollId) {
    return (
      <TextInput
        label={DEDUPE_LABEL}
        description="This was set through the API (dedupeCollId), and can be changed only there."
        value={describeDedupe(config, dedupeCollId)}
        variant="filled"
        readOnly
      />
    );
  }
  const choice = config.dedupe ?? "off";
  return (
    <Select
      label={DEDUPE_LABEL}
      description={EFFECTS[choice]}
      data={Object.entries(DEDUPE_CHOICES).map(([value, label]) => ({ value, label }))}
      allowDeselect={false}
      {...form.getInputProps("config.dedupe")}
      value={choice}
    />
  );
}
