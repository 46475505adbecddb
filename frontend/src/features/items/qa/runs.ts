/** Loads a crawl's QA runs, and polls while one is active. */

import { useQueryClient } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { api, type Schemas } from "@/api/client";
import { useOrg } from "@/session/context";

export type Run = Schemas["QARunOut"];

export function useCrawlPath(crawlId: string) {
  return { oid: useOrg().oid, crawl_id: crawlId };
}

/** A crawl's QA runs, the latest first. What is on screen follows the one that is active. */
export function useRuns(crawlId: string) {
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls/{crawl_id}/qa",
    { params: { path: useCrawlPath(crawlId) } },
    { refetchInterval: ({ state }) => (state.data?.some((it) => !it.finished) ? 1500 : false) },
  );
  // Scores come in batches, so this is much less often than the list of runs is asked for.
  const progress = query.data?.map((it) => `${it.finished} ${it.stats.done}`).join();
  const seen = useRef(progress);
  const cache = useQueryClient();
  useEffect(() => {
    if (seen.current && seen.current !== progress) void cache.invalidateQueries();
    seen.current = progress;
  }, [progress, cache]);
  return query;
}
