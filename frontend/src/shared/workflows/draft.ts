/** Turns a workflow, or the organisation's defaults, into the values of a form. */

import type { UseFormReturnType } from "@mantine/form";
import type { Schemas } from "@/api/client";

export type Workflow = Schemas["WorkflowOut"];
export type Config = Omit<Schemas["ConfigIn"], "seeds">;
export type Seed = Schemas["Seed"];

/** Shaped like the request, so that the server's errors find their fields. */
export type Draft = ReturnType<typeof draftOf>;
export type DraftForm = UseFormReturnType<Draft>;

/** Makes a form's values from a workflow. It keeps config that the form has no field for. */
export function draftOf(from: Partial<Workflow>, seeds: Seed[] = []) {
  const { seeds: _, ...config } = from.config ?? {};
  return {
    seedText: seeds.map((it) => it.url).join("\n"),
    name: from.name ?? "",
    description: from.description ?? "",
    tags: from.tags ?? [],
    autoAddCollections: from.autoAddCollections ?? [],
    /** Only the API names one. Undefined takes the organisation's default, and null refuses it. */
    dedupeCollId: from.dedupeCollId,
    config: { scopeType: "path", ...config } as Config,
    schedule: from.schedule ?? "",
    scheduleTimezone: from.scheduleTimezone ?? localTimezone(),
    profileid: from.profileid ?? "",
    proxyId: from.proxyId ?? "",
    crawlerChannel: from.crawlerChannel ?? "default",
    crawlTimeout: from.crawlTimeout ?? 0,
    maxCrawlSize: from.maxCrawlSize ?? 0,
    scale: from.scale ?? 1,
    crawlFilenameTemplate: from.crawlFilenameTemplate ?? null,
    /** By path, the number fields whose text is no number. It must be empty before a request. */
    mistyped: {} as Record<string, { label: string; text: string; problem: string }>,
  };
}

/** Makes a new workflow's values, so that the form shows the organisation's defaults. */
export function newDraft(org: Schemas["OrgOut"]) {
  const set = Object.entries(org.crawlingDefaults ?? {}).filter(([, value]) => value !== null);
  const defaults: Partial<Workflow> = Object.fromEntries(set);
  const { crawlTimeout, maxCrawlSize, profileid, crawlerChannel, proxyId, ...rest } = defaults;
  // The server fills this one in, because it can tell whether the collection still exists.
  const { dedupeCollId: _, ...config } = rest;
  return draftOf({
    crawlTimeout,
    maxCrawlSize,
    profileid,
    crawlerChannel,
    proxyId,
    // The API's default is `off`, for the sake of existing clients.
    config: { dedupe: "workflow", ...config } as Config,
  });
}

export const asList = (patterns: string | string[] | null | undefined) =>
  [patterns ?? []].flat().filter(Boolean);

export const localTimezone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

export const workflowName = (it: Pick<Workflow, "name" | "firstSeed">) => it.name || it.firstSeed;

/** Names the part of a site that the `path` scope keeps to. The rule is in `urls/scope.py`. */
export function sectionOf(seed: string) {
  const url = URL.parse(seed);
  const path = url?.pathname.replace(/[^/]*\.[a-z]+$/i, "").replace(/\/?$/, "/");
  return url ? url.host.replace(/^www\./, "") + path : "";
}

/** Names a workflow: `https://user:password@example.org/news/` gives `example.org/news`. */
export function nameFromSeed(seed: string) {
  const url = URL.parse(seed);
  return url ? (url.host + url.pathname).replace(/^www\.|\/$/g, "").slice(0, 200) : "";
}
