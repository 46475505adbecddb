/** Starts a trial run of a draft, and follows it to its result. */

import { useMutation } from "@tanstack/react-query";
import { api, client, replyBody } from "@/api/client";
import { useOrg } from "@/session/context";
import type { Draft, Seed } from "./draft";
import { refuseMistyped } from "./refusals";
import { seedsOf } from "./seeds";

/** `cid` is the workflow that is being edited, and `known` are the seeds that it had. */
type Source = { known?: Seed[]; cid?: string };

export type TrialRun = ReturnType<typeof useTrialRun>;

export function useTrialRun({ known, cid }: Source = {}) {
  const { oid } = useOrg();
  const start = useMutation({
    meta: { inlineError: true, skipsRefresh: true },
    async mutationFn(draft: Draft) {
      refuseMistyped(draft);
      const { seedText, config, profileid, proxyId, crawlerChannel } = draft;
      const { crawlTimeout, maxCrawlSize } = draft;
      const areStored = config.seedFileId || (cid && !known?.length && !seedText.trim());
      const seeds = areStored ? undefined : await seedsOf(oid, seedText, known);
      const settings = { profileid, proxyId, crawlerChannel, crawlTimeout, maxCrawlSize };
      const body = { ...settings, config: { ...config, seeds }, cid };
      return replyBody(client.POST("/api/orgs/{oid}/trials", { params: { path: { oid } }, body }));
    },
  });
  const params = { path: { oid, trial_id: start.data?.id ?? "" } };
  const latest = api.useQuery(
    "get",
    "/api/orgs/{oid}/trials/{trial_id}",
    { params },
    {
      enabled: !!start.data,
      refetchInterval: ({ state }) => (state.data?.finished ? false : 1000),
    },
  );
  const stop = useMutation({
    mutationFn: () => client.POST("/api/orgs/{oid}/trials/{trial_id}/stop", { params }),
  });
  const trial = latest.data ?? start.data;
  return {
    trial,
    error: start.error ?? latest.error,
    isRunning: start.isPending || (!!trial && !trial.finished),
    start: start.mutate,
    stop,
  };
}
