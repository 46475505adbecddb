/** Provides the workflow form's fields for which pages are crawled. */

import { Select, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { asList, type DraftForm } from "@/shared/workflows/draft";
import { LinesField } from "./fields";
import { describeScope, SCOPES } from "./labels";

export function ScopeFields({ form, onlySeed }: { form: DraftForm; onlySeed?: string }) {
  const { config } = form.values;
  // Once it holds something it stays: patterns add to every kind of scope.
  const [hadPatterns, setHadPatterns] = useState(false);
  if (!hadPatterns && asList(config.include).length) setHadPatterns(true);
  return (
    <>
      <Stack gap={6}>
        <Select
          label="Pages to crawl"
          data={Object.entries(SCOPES).map(([value, label]) => ({ value, label }))}
          allowDeselect={false}
          maxDropdownHeight={300}
          {...form.getInputProps("config.scopeType")}
        />
        <Text size="sm" className="anywhere" aria-live="polite">
          {describeScope(config, onlySeed)}
        </Text>
      </Stack>
      {(config.scopeType === "custom" || hadPatterns) && (
        <LinesField
          form={form}
          path="config.include"
          label="Patterns to include"
          description="Regular expressions, one on each line. They may match any part of an address."
          placeholder="example\.org/(news|events)/"
        />
      )}
      <LinesField
        form={form}
        path="config.exclude"
        label="Patterns to exclude"
        description="Pages whose address matches are left out. A word will do, or a regular expression; one on each line."
        placeholder="/calendar/"
      />
    </>
  );
}
