/** Tracks which page is under review, and moves through the list from it. */

import { notifications } from "@mantine/notifications";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { api, client } from "@/api/client";
import { useQueryParams } from "@/ui/queryParams";
import { usePageList } from "./pageList";
import { useCrawlPath } from "./runs";

export type ReviewCursor = ReturnType<typeof useReviewCursor>;

/** The page under review, which is `?at=`, and the steps from it through the list. */
export function useReviewCursor(crawlId: string, runId: string) {
  const [{ at }, change] = useQueryParams();
  const { page, pageSize, options } = usePageList(crawlId, runId);
  const path = useCrawlPath(crawlId);
  const cache = useQueryClient();
  const list = useQuery(options(page));
  const { items = [], total = 0 } = list.data ?? {};
  const index = at ? items.findIndex((it) => it.id === at) : 0;
  const listed = items[index];
  const unlistedPage = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawls/{crawl_id}/qa/{qa_run_id}/pages/{page_id}",
    { params: { path: { ...path, qa_run_id: runId, page_id: at ?? "" } } },
    { enabled: !!at && !!list.data && !listed, initialData: listed },
  );
  const current = listed ?? (at ? unlistedPage.data : undefined);

  const start = (page - 1) * pageSize;
  const position = listed ? start + index : null;
  const read = (number: number) => cache.query({ ...options(number), staleTime: Infinity });

  async function goTo(place: number) {
    const number = Math.floor(place / pageSize) + 1;
    const target = (await read(number)).items[place % pageSize];
    if (target) await change({ at: target.id, page: number > 1 ? `${number}` : null });
    return !!target;
  }

  /** A verdict may have taken the page out of the list, and moved the rest up. */
  async function goToNextAfter(from: string) {
    const now = (await read(page)).items.findIndex((it) => it.id === from);
    if (await goTo(start + (now < 0 ? Math.max(index, 0) : now + 1))) return;
    notifications.show({ message: "That was the last page of this list." });
  }

  // One step at a time, so that a verdict is never given to a page that was not on screen.
  const busy = useRef(false);
  const stepping = useMutation({
    mutationFn: (step: () => Promise<unknown>) => step(),
    onSettled: () => {
      busy.current = false;
    },
    meta: { skipsRefresh: true, repeats: true },
  });
  function runStep(step: () => Promise<unknown>) {
    if (busy.current) return;
    busy.current = true;
    stepping.mutate(step);
  }

  async function saveVerdict(id: string, approved: boolean | null) {
    await client.PATCH("/api/orgs/{oid}/crawls/{crawl_id}/pages/{page_id}", {
      params: { path: { ...path, page_id: id } },
      body: { approved },
    });
    void cache.invalidateQueries();
    if (approved !== null) await goToNextAfter(id);
  }

  // Named at once, or new scores could put another page in the reviewer's hands.
  const first = at || list.isFetching || stepping.isPending ? undefined : listed?.id;
  useEffect(() => {
    if (first) void change({ at: first, page: page > 1 ? `${page}` : null });
  }, [first, page, change]);

  const next = position === null ? start : position + 1;
  const previous = (position ?? start) - 1;
  return {
    /** Null if the list is empty. */
    query: {
      data: current ?? (list.data && !at ? null : undefined),
      error: list.error ?? (listed ? null : unlistedPage.error),
      refetch: () => cache.invalidateQueries(),
    },
    hasList: !list.error,
    position,
    total,
    isBusy: stepping.isPending,
    next: next < total ? () => runStep(() => goTo(next)) : undefined,
    previous: previous >= 0 ? () => runStep(() => goTo(previous)) : undefined,
    setVerdict: (approved: boolean | null) =>
      current && runStep(() => saveVerdict(current.id, approved)),
  };
}
