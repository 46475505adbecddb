/** Names, groups and explains the states of a crawl. */

import { Badge } from "@mantine/core";
import type { Schemas } from "@/api/client";

export type State = Schemas["State"];

const STATES: Record<State, [label: string, color: string, why?: string]> = {
  starting: ["Starting", "blue", "Its workers are starting."],
  waiting_capacity: ["Waiting", "yellow", "It waits for room on the servers."],
  waiting_org_limit: ["Waiting", "yellow", "It waits for another crawl of yours to end."],
  paused: ["Paused", "yellow", "It uses no minutes while it is paused."],
  paused_storage_quota_reached: ["Paused", "yellow", "Storage is full."],
  paused_time_quota_reached: ["Paused", "yellow", "The crawl minutes are used up."],
  paused_org_readonly: ["Paused", "yellow", "The organisation is read-only."],
  paused_rate_limit_time_reached: ["Blocked", "yellow", "The site keeps refusing requests."],
  running: ["Running", "blue"],
  "pending-wait": ["Finishing", "blue", "Its last pages are being saved."],
  "generate-wacz": ["Finishing", "blue", "Its archive is being packed."],
  "uploading-wacz": ["Finishing", "blue", "Its archive is being stored."],
  complete: ["Complete", "green"],
  stopped_by_user: ["Stopped", "gray"],
  stopped_storage_quota_reached: ["Stopped", "orange", "Storage was full."],
  stopped_time_quota_reached: ["Stopped", "orange", "The crawl minutes were used up."],
  stopped_org_readonly: ["Stopped", "orange", "The organisation became read-only."],
  canceled: ["Cancelled", "gray"],
  failed: ["Failed", "red"],
  failed_not_logged_in: ["Not logged in", "red", "A behaviour found that it was not logged in."],
  skipped_storage_quota_reached: ["Skipped", "orange", "Storage was full."],
  skipped_time_quota_reached: ["Skipped", "orange", "The crawl minutes were used up."],
  skipped_org_readonly: ["Skipped", "orange", "The organisation was read-only."],
  skipped_last_crawl_paused: ["Skipped", "orange", "The last crawl was paused."],
  skipped_last_crawl_running: ["Skipped", "orange", "The last crawl was still running."],
};

const statesMatching = (start: RegExp) =>
  (Object.keys(STATES) as State[]).filter((it) => start.test(it));

export const SUCCESSFUL = statesMatching(/^(complete|stopped)/);
export const FAILED = statesMatching(/^(canceled|failed|skipped)/);
export const SKIPPED = statesMatching(/^skipped/);
export const PAUSED = statesMatching(/^paused/);
export const ACTIVE = statesMatching(/^(?!complete|stopped|canceled|failed|skipped)/);

/** Why a crawl waits or has ended, if there is more to say than the state's name. */
export const explainState = (state: State, reason?: string | null) => reason || STATES[state][2];

const NOT_WHOLE = ["Has gaps", "yellow", "It came to its end, but something is missing."] as const;

export function StateBadge({ state, hasConcerns }: { state: State; hasConcerns?: boolean }) {
  const [label, color, why] = hasConcerns && state === "complete" ? NOT_WHOLE : STATES[state];
  return (
    <Badge color={color} title={why}>
      {label}
    </Badge>
  );
}
