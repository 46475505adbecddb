import { date } from "@/lib/format";
import type { Collection } from "./access";

/** The parameters of the routes below one collection. */
export const paramsOf = ({ oid, id }: Collection) => ({ path: { oid, coll_id: id } });

export const homeOf = ({ homeUrl, homeUrlTs }: Collection) =>
  homeUrl ? { url: homeUrl, ts: homeUrlTs } : undefined;

/** When its pages were captured. */
export function period({ dateEarliest, dateLatest }: Collection) {
  const days = [dateEarliest, dateLatest].flatMap((it) => (it ? [date(it)] : []));
  return [...new Set(days)].join(" to ");
}
