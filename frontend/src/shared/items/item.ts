/** Defines the type of an item, which is a crawl or an upload, and how it is named. */

import type { Schemas } from "@/api/client";

export type Item = Schemas["CrawlOut"];

export const itemName = (item: Item) => item.name || item.firstSeed || item.id;

/** The bytes that a crawl saves now. What it took over from a deleted crawl is saved no longer. */
export const savedSize = (item: Item) => Math.max(0, item.fileSizeWithDeps - item.fileSize);

export const JOB_NAMES = { crawl: "Crawl job", batch: "Batch job", scrape: "Scrape" } as const;

/** Gives the path parameters of the API's routes for one item. */
export const itemPathParams = (item: Item) => ({ oid: item.oid, crawl_id: item.id });

/** How many pages have an outcome, good or bad: what a progress bar counts. */
export const pagesTried = ({ done = 0, failed = 0 }: Schemas["Stats"]) => done + failed;
