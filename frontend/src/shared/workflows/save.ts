/** Creates or updates a workflow from a draft, and opens the result. */

import { notifications } from "@mantine/notifications";
import { useNavigate } from "@tanstack/react-router";
import { client, replyBody } from "@/api/client";
import { changedFields } from "@/lib/changedFields";
import { useOrg } from "@/session/context";
import { asList, type Config, type Draft, nameFromSeed, type Seed } from "./draft";
import { refuseMistyped } from "./refusals";
import { getWorkflow, type SavedWorkflow, seedsOf } from "./seeds";

export type Saved = { id: string; runNow: boolean; crawlId: string | null };

/** The latest request that may have been carried out although no reply said so. */
let unanswered: { content: string; key: string } | undefined;

/** Creates a workflow. If its crawl is refused, so is the workflow, and a retry makes no copy. */
export async function createWorkflow(oid: string, draft: Draft, runNow: boolean, known?: Seed[]) {
  refuseMistyped(draft);
  const { seedText, config, name, mistyped: _, ...rest } = draft;
  const seeds = config.seedFileId ? undefined : await seedsOf(oid, seedText, known);
  const body = {
    ...rest,
    name: name.trim() || nameFromSeed(seeds?.[0]?.url ?? ""),
    config: { ...config, seeds },
    mustRun: runNow,
  };
  const content = JSON.stringify([oid, body]);
  if (unanswered?.content !== content) {
    unanswered = { content, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  }
  const params = { path: { oid }, header: { "idempotency-key": unanswered.key } };
  const added = await replyBody(client.POST("/api/orgs/{oid}/crawlconfigs/", { params, body }));
  unanswered = undefined;
  return { id: added.id, runNow, crawlId: added.run_now_job };
}

/** Saves an edit. Only what was changed is sent, so that others' changes meanwhile stay. */
export async function updateWorkflow(
  source: SavedWorkflow,
  draft: Draft,
  initial: Draft,
  runNow: boolean,
) {
  refuseMistyped(draft);
  const { id, oid } = source.workflow;
  const path = { oid, cid: id };
  const { seedText, config: _, ...fields } = changedFields(initial, draft);
  const hasNewSeeds = seedText !== undefined && !draft.config.seedFileId;
  const seeds = hasNewSeeds ? await seedsOf(oid, seedText, source.seeds) : undefined;
  const edited = changedFields(initial.config, draft.config);
  const config = { ...edited, ...(await mergedPatterns(path, initial.config, edited)), seeds };
  const { started } = await replyBody(
    client.PATCH("/api/orgs/{oid}/crawlconfigs/{cid}", {
      params: { path },
      body: { ...fields, config, runNow },
    }),
  );
  return { id, runNow, crawlId: started };
}

/**
 * The server replaces a list whole. So a list that was edited first takes in the lines that others
 * have added or removed since the form was opened, such as an exclusion in a running crawl.
 */
async function mergedPatterns(path: { oid: string; cid: string }, initial: Config, edited: Config) {
  const names = (["include", "exclude", "allowActions", "allowTraps"] as const).filter(
    (it) => it in edited,
  );
  if (!names.length) return {};
  const latest = (await getWorkflow(path)).config;
  const merge = (name: (typeof names)[number]) => {
    const [before, theirs] = [asList(initial[name]), asList(latest?.[name])];
    const ours = asList(edited[name]).filter((it) => theirs.includes(it) || !before.includes(it));
    return [...new Set([...ours, ...theirs.filter((it) => !before.includes(it))])];
  };
  return Object.fromEntries(names.map((it) => [it, merge(it)]));
}

/** Goes to the crawl that was started, or else to the workflow. */
export function useOpenSaved() {
  const { slug } = useOrg();
  const navigate = useNavigate();
  return ({ id, runNow, crawlId }: Saved) => {
    if (crawlId) return navigate({ to: "/orgs/$slug/items/$id", params: { slug, id: crawlId } });
    notifications.show(
      runNow
        ? { color: "yellow", message: "The workflow is saved, but a crawl cannot start just now." }
        : { message: "The workflow is saved." },
    );
    return navigate({ to: "/orgs/$slug/workflows/$id", params: { slug, id } });
  };
}
