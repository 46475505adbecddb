/** Provides the workflow form's fields for description, tags and collections. */

import { MultiSelect, TagsInput, Textarea } from "@mantine/core";
import { api } from "@/api/client";
import { useOrg } from "@/session/context";
import type { DraftForm } from "@/shared/workflows/draft";
import { ErrorState } from "@/ui/states";

export function DescriptionFields({ form }: { form: DraftForm }) {
  const params = { path: { oid: useOrg().oid } };
  const tags = api.useQuery("get", "/api/orgs/{oid}/crawlconfigs/tags", { params });
  const collections = api.useQuery("get", "/api/orgs/{oid}/collections", {
    params: { ...params, query: { sortBy: "name", sortDirection: 1 } },
  });
  return (
    <>
      <Textarea
        label="Description"
        autosize
        minRows={2}
        maxRows={10}
        {...form.getInputProps("description")}
      />
      <TagsInput
        label="Tags"
        description="Press Enter after each. Crawls get the workflow's tags."
        data={tags.data}
        limit={20}
        {...form.getInputProps("tags")}
      />
      <ErrorState error={collections.error} retry={collections.refetch} />
      {collections.data && (
        <MultiSelect
          label="Add each crawl to collections"
          data={collections.data.items.map((it) => ({ value: it.id, label: it.name }))}
          searchable
          limit={100}
          nothingFoundMessage="No collection found"
          {...form.getInputProps("autoAddCollections")}
        />
      )}
    </>
  );
}
