/** Gives a label to each event that a webhook can report. */

import type { Schemas } from "@/api/client";

export const EVENTS: Record<string, string> = {
  crawlStarted: "Crawl started",
  crawlFinished: "Crawl finished",
  crawlReviewed: "Crawl rated",
  crawlDeleted: "Crawl deleted",
  qaAnalysisStarted: "QA run started",
  qaAnalysisFinished: "QA run finished",
  uploadFinished: "Upload finished",
  uploadDeleted: "Upload deleted",
  addedToCollection: "Items added to a collection",
  removedFromCollection: "Items removed from a collection",
  collectionDeleted: "Collection deleted",
} satisfies Record<keyof Schemas["WebhookUrls"], string>;
