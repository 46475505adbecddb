/** Defines the orders and filters that the list of scored pages and the review share. */

import { api, type Schemas } from "@/api/client";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { useCrawlPath } from "./runs";

export type ScoredPage = Schemas["ScoredPage"];

// Pages that lack a score would sort before the worst, so an order by one score leaves them out.
const by = (score: "screenshotMatch" | "textMatch" | "behaviorMatch") => ({
  sortBy: score,
  filterQABy: score,
  gte: 0,
});

export const ORDERS = [
  { value: "worst", label: "Worst first", query: { sortBy: "lowestMatch" } },
  { value: "screenshot", label: "Worst screenshot first", query: by("screenshotMatch") },
  { value: "text", label: "Worst text first", query: by("textMatch") },
  { value: "use", label: "Most broken first", query: by("behaviorMatch") },
  { value: "url", label: "By address", query: { sortBy: "url" } },
];

export const FILTERS = [
  { value: "all", label: "All pages", query: {} },
  { value: "open", label: "With no verdict", query: { approved: ["none"] } },
  { value: "approved", label: "Approved", query: { approved: ["true"] } },
  { value: "rejected", label: "Rejected", query: { approved: ["false"] } },
  { value: "notes", label: "With notes", query: { hasNotes: true } },
];

/** A run's pages as the address orders and narrows them. `options` is for any page of the list. */
export function usePageList(crawlId: string, runId: string) {
  const [address] = useQueryParams();
  const { page, pageSize } = usePaging();
  const path = { ...useCrawlPath(crawlId), qa_run_id: runId };
  const order = ORDERS.find((it) => it.value === address.order) ?? ORDERS[0];
  const filter = FILTERS.find((it) => it.value === address.show) ?? FILTERS[0];
  const query = { ...order?.query, ...filter?.query, sortDirection: 1, pageSize };
  const options = (number: number) =>
    api.queryOptions("get", "/api/orgs/{oid}/crawls/{crawl_id}/qa/{qa_run_id}/pages", {
      params: { path, query: { ...query, page: number } },
    });
  return { order: order?.value, show: filter?.value, page, pageSize, options };
}
