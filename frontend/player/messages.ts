/** Defines the messages that the web UI and the player's frame exchange. */

/** `ts` is 14 digits, or empty for the latest capture. */
export type PageCapture = { url: string; ts: string };

/** Requests are numbered, so that news of an earlier one cannot undo a later one. */
export type ToPlayer = { type: "open"; request: number } & PageCapture;

/**
 * `blocked` means that the browser lets the player run only in a tab of its own.
 * `captured` is the time of the capture that was found, which is the nearest one to `ts`.
 */
export type FromPlayer =
  | { type: "ready" | "blocked" }
  | ({ type: "shown"; request: number; isArchived: boolean; captured: string } & PageCapture);
