/** Says in plain words what a workflow or a crawl does with content that is already stored. */

import type { Config } from "./draft";

export const DEDUPE_LABEL = "Unchanged content";

export const DEDUPE_CHOICES = {
  collection: "Stored once for a collection",
  workflow: "Stored once for the workflow",
  org: "Stored once for the organisation",
  off: "Stored again by every crawl",
};

/** A collection, which only the API can set, takes the place of the config's choice. */
export const describeDedupe = (config?: Pick<Config, "dedupe"> | null, collId?: string | null) =>
  DEDUPE_CHOICES[collId ? "collection" : (config?.dedupe ?? "off")];
