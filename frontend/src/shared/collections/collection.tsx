/** Defines a collection's type, its access levels and the facts derived from it. */

import { Badge } from "@mantine/core";
import type { Schemas } from "@/api/client";
import { date } from "@/lib/format";

export type Collection = Schemas["CollectionOut"];
export type Access = Collection["access"];

export const ACCESS: Record<Access, { label: string; color: string; who: string }> = {
  private: { label: "Private", color: "gray", who: "Only members of this organisation." },
  unlisted: { label: "Unlisted", color: "blue", who: "Anyone who has the link, without a login." },
  public: { label: "Public", color: "green", who: "Anyone, and it is listed in your gallery." },
};

export function AccessBadge({ access }: { access: Access }) {
  return <Badge color={ACCESS[access].color}>{ACCESS[access].label}</Badge>;
}

/** The parameters of the routes below one collection. */
export const collectionParams = ({ oid, id }: Collection) => ({ path: { oid, coll_id: id } });

export const homePageOf = ({ homeUrl, homeUrlTs }: Collection) =>
  homeUrl ? { url: homeUrl, ts: homeUrlTs } : undefined;

/** Says between which dates a collection's pages were captured. */
export function capturePeriod({ dateEarliest, dateLatest }: Collection) {
  const days = [dateEarliest, dateLatest].flatMap((it) => (it ? [date(it)] : []));
  return [...new Set(days)].join(" to ");
}
