import type { Schemas } from "@/api/client";

export type Item = Schemas["CrawlOut"];

export const itemName = (item: Item) => item.name || item.firstSeed || item.id;

export const JOB_NAMES = { crawl: "Crawl job", batch: "Batch job" } as const;

/** The path parameters of its routes. */
export const pathOf = (item: Item) => ({ oid: item.oid, crawl_id: item.id });
