/** `ts` is 14 digits, or empty for the latest capture. */
export type Place = { url: string; ts: string };

export type ToPlayer = { type: "open" } & Place;

export type FromPlayer = { type: "ready" } | ({ type: "shown"; isArchived: boolean } & Place);
