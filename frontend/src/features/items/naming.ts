import type { Schemas } from "@/api/client";

export type Item = Schemas["CrawlOut"];

export const itemName = (item: Item) => item.name || item.firstSeed || item.id;

/** The path parameters of its routes. */
export const pathOf = (item: Item) => ({ oid: item.oid, crawl_id: item.id });
