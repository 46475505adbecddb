/** Loads the pages and the player link of an item or a collection alike. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { client, replyBody } from "@/api/client";

export type Archive = {
  oid: string;
  kind: "item" | "collection" | "public-collection";
  id: string;
};

type PageQuery = { search?: string; isSeed?: boolean; page?: number; pageSize: number };

/** A time as players write it: 14 digits. */
export const toTimestamp = (time?: string | null) => (time ?? "").replace(/\D/g, "").slice(0, 14);

export function usePlayerUrl({ oid, kind, id }: Archive) {
  const visit = useId();
  const inCollection = { params: { path: { oid, coll_id: id } } };
  const calls = {
    item: () =>
      client.GET("/api/orgs/{oid}/all-crawls/{crawl_id}/player", {
        params: { path: { oid, crawl_id: id } },
      }),
    collection: () => client.GET("/api/orgs/{oid}/collections/{coll_id}/player", inCollection),
    "public-collection": () =>
      client.GET("/api/orgs/{oid}/collections/{coll_id}/public/player", inCollection),
  };
  // Each answer is a new link, which would start the player again under its reader.
  return useQuery({
    queryKey: ["player", kind, id, visit],
    queryFn: () => replyBody(calls[kind]()),
    staleTime: "static",
    gcTime: 0,
  });
}

export function usePages({ oid, kind, id }: Archive, query: PageQuery, enabled = true) {
  const inCollection = { params: { path: { oid, coll_id: id }, query } };
  const calls = {
    item: () =>
      client.GET("/api/orgs/{oid}/all-crawls/{crawl_id}/pages", {
        params: { path: { oid, crawl_id: id }, query },
      }),
    collection: () => client.GET("/api/orgs/{oid}/collections/{coll_id}/pages", inCollection),
    "public-collection": () =>
      client.GET("/api/orgs/{oid}/collections/{coll_id}/public/pages", inCollection),
  };
  return useQuery({
    queryKey: ["pages", kind, id, query],
    queryFn: () => replyBody(calls[kind]()),
    enabled,
    placeholderData: keepPreviousData,
  });
}
