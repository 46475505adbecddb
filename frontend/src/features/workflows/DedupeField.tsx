/** Provides the workflow form's choice of whether unchanged content is stored again. */

import { Select, TextInput } from "@mantine/core";
import { useOrg } from "@/session/context";
import { DEDUPE_CHOICES, DEDUPE_LABEL } from "@/shared/workflows/dedupe";
import type { Config, DraftForm } from "@/shared/workflows/draft";

const WHOLE = "Each crawl still replays and downloads whole, and any of them can be deleted.";
const EFFECTS = {
  collection: `A crawl joins the collection that your organisation's defaults name, and reuses what that holds. ${WHOLE}`,
  workflow: `A crawl reuses what this workflow's earlier crawls stored. ${WHOLE}`,
  org: `A crawl reuses what other workflows stored too, unless they store everything again. ${WHOLE}`,
  off: "Each crawl fetches and stores a full copy, which uses the most storage.",
};

/** Only a workflow that `isNew`, and so neither edited nor copied, takes the default collection. */
export function DedupeField({ form, isNew }: { form: DraftForm; isNew: boolean }) {
  const { config, dedupeCollId } = form.values;
  const { org } = useOrg();
  const offersDefault = isNew && !!org.crawlingDefaults?.dedupeCollId;
  if (dedupeCollId) {
    return (
      <TextInput
        label={DEDUPE_LABEL}
        description="This was set through the API (dedupeCollId), and can be changed only there."
        value={DEDUPE_CHOICES.collection}
        variant="filled"
        readOnly
      />
    );
  }
  const choice =
    offersDefault && dedupeCollId === undefined ? "collection" : (config.dedupe ?? "off");
  function choose(value: string | null) {
    if (offersDefault)
      form.setFieldValue("dedupeCollId", value === "collection" ? undefined : null);
    if (value !== "collection") form.setFieldValue("config.dedupe", value as Config["dedupe"]);
  }
  return (
    <Select
      label={DEDUPE_LABEL}
      description={EFFECTS[choice]}
      data={Object.entries(DEDUPE_CHOICES)
        .filter(([value]) => offersDefault || value !== "collection")
        .map(([value, label]) => ({ value, label }))}
      allowDeselect={false}
      value={choice}
      onChange={choose}
    />
  );
}
