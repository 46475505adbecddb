/** Narrows the list of items by name, type, state and tags. */

import { Group, MultiSelect, Select } from "@mantine/core";
import { useState } from "react";
import { api } from "@/api/client";
import { useOrg } from "@/session/context";
import { ACTIVE, FAILED, SUCCESSFUL } from "@/shared/items/crawlState";
import { useQueryParams } from "@/ui/queryParams";

export const STATES: Record<string, string[]> = {
  Finished: SUCCESSFUL,
  "In progress": ACTIVE,
  "Failed or cancelled": FAILED,
};
const TYPES = [
  { value: "crawl", label: "Crawls" },
  { value: "upload", label: "Uploads" },
];

export function Filters() {
  const { oid } = useOrg();
  const [{ type, state, tags, name, seed }, change] = useQueryParams();
  const [isSearching, setSearching] = useState(false);
  const [typed, setTyped] = useState("");
  const params = { path: { oid } };
  const known = api.useQuery(
    "get",
    "/api/orgs/{oid}/all-crawls/search-values",
    { params },
    { enabled: isSearching },
  ).data;
  const used = api.useQuery("get", "/api/orgs/{oid}/all-crawls/tagCounts", {
    params: { ...params, query: { onlySuccessful: false } },
  }).data;
  const chosen = name ?? seed;
  // What is typed is on offer too, because the server lists only so many.
  const values = new Set(
    [chosen, ...(known?.names ?? []), ...(known?.firstSeeds ?? []), typed.trim()].filter(
      (it) => !!it,
    ) as string[],
  );
  const chosenTags = tags?.split("\n") ?? [];
  const clearable = { clearable: true, clearButtonProps: { "aria-label": "Clear" } };
  return (
    <Group gap="xs">
      <Select
        {...clearable}
        aria-label="Name or first URL"
        placeholder="Name or first URL"
        flex="1 1 14rem"
        searchable
        limit={20}
        onSearchChange={setTyped}
        data={[...values]}
        value={chosen ?? null}
        onFocus={() => setSearching(true)}
        onChange={(it) =>
          change(
            it && !known?.names.includes(it) && /^https?:/.test(it)
              ? { seed: it, name: null }
              : { name: it, seed: null },
          )
        }
      />
      <Select
        {...clearable}
        aria-label="Type"
        placeholder="Any type"
        w={150}
        data={TYPES}
        value={type ?? null}
        onChange={(it) => change({ type: it })}
      />
      <Select
        {...clearable}
        aria-label="State"
        placeholder="Any state"
        w={180}
        data={Object.keys(STATES)}
        value={state ?? null}
        onChange={(it) => change({ state: it })}
      />
      <MultiSelect
        aria-label="Tags"
        placeholder="Tags"
        miw={150}
        searchable
        limit={50}
        data={[...new Set([...chosenTags, ...(used?.tags.map((it) => it.tag) ?? [])])]}
        value={chosenTags}
        onChange={(it) => change({ tags: it.join("\n") })}
      />
    </Group>
  );
}
