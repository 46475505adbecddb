/** Gives labels to a URL's outcomes and to the reasons for skipping it. */

export const OUTCOMES = {
  captured: ["Captured", "green"],
  failed: ["Failed", "red"],
  skipped: ["Skipped", "gray"],
  queued: ["Queued", "blue"],
} as const;

export type Outcome = keyof typeof OUTCOMES;

const REASONS = new Map([
  ["out_of_scope", "Out of scope"],
  ["excluded", "Excluded"],
  ["robots", "Forbidden by robots.txt"],
  ["depth", "Too deep"],
  ["limit", "Over a limit"],
  ["trap", "A trap"],
  ["action", "Would change the site"],
  ["stopped", "The crawl ended first"],
]);

export const reasonLabel = (reason: string) => REASONS.get(reason) ?? reason;
