import type { Schemas } from "@/api/client";

export type Item = Schemas["CrawlOut"];

export const itemName = (item: Item) => item.name || item.firstSeed || item.id;
