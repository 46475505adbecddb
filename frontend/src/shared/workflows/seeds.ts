/** Loads a saved workflow's seeds, and has the server read a typed list of them. */

import { queryOptions, useQuery } from "@tanstack/react-query";
import { client, replyBody } from "@/api/client";
import { ApiError } from "@/api/errors";
import { useOrg } from "@/session/context";
import type { Seed, Workflow } from "./draft";

const MAX_EDITABLE_SEEDS = 10_000;

/** A saved workflow. `seeds` is empty if they are in a file, or too many for a text box. */
export type SavedWorkflow = { workflow: Workflow; seeds: Seed[] };

export function useSavedWorkflow(cid: string) {
  const path = { oid: useOrg().oid, cid };
  return useQuery({
    queryKey: ["workflow-source", path],
    // A form reads its values once, so it must not start from an old copy.
    gcTime: 0,
    async queryFn(): Promise<SavedWorkflow> {
      const workflow = await getWorkflow(path);
      if (workflow.config?.seedFileId || workflow.seedCount > MAX_EDITABLE_SEEDS) {
        return { workflow, seeds: [] };
      }
      const params = { path, query: { pageSize: MAX_EDITABLE_SEEDS } };
      const seeds = await replyBody(
        client.GET("/api/orgs/{oid}/crawlconfigs/{cid}/seeds", { params }),
      );
      return { workflow, seeds: seeds.items };
    },
  });
}

export const getWorkflow = (path: { oid: string; cid: string }) =>
  replyBody(client.GET("/api/orgs/{oid}/crawlconfigs/{cid}", { params: { path } }));

export const readSeeds = (oid: string, text: string) =>
  replyBody(
    client.POST("/api/orgs/{oid}/crawlconfigs/check-seeds", {
      params: { path: { oid } },
      body: { text },
    }),
  );

export const seedsQuery = (oid: string, text: string) =>
  queryOptions({
    queryKey: ["typed-seeds", oid, text],
    queryFn: () => readSeeds(oid, text),
    staleTime: "static",
    gcTime: 10_000,
  });

/** The seeds of a typed list. One that was there before keeps the settings of its own. */
export async function seedsOf(oid: string, text: string, known: Seed[] = []) {
  if (known.length && text === known.map((it) => it.url).join("\n")) return known;
  const { urls } = await readSeeds(oid, text);
  if (!urls.length) {
    throw new ApiError(400, {
      detail: "no_seeds",
      message: "Enter a web address, such as example.org.",
    });
  }
  const byUrl = new Map(known.map((it) => [it.url, it]));
  return urls.map((url): Seed => byUrl.get(url) ?? { url });
}
