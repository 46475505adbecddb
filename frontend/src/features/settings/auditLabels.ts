/** Describes the audit log's actions and details in plain words. */

import { bytes, count, plural } from "@/lib/format";
import { roleName } from "@/shared/members/roles";
import { EVENTS } from "./webhookEvents";

/** By what the log records, which for a change is the name of its route. */
export const ACTIONS: Record<string, string> = {
  create_org: "Created the organisation",
  rename_org: "Renamed the organisation",
  set_public_profile: "Changed the public gallery",
  set_quotas: "Set the quotas",
  set_pause_on_quota: "Chose what happens at a quota",
  set_read_only: "Changed read-only",
  set_crawling_defaults: "Changed the crawling defaults",
  recalculate_storage: "Recounted the storage",
  invite_user: "Invited someone",
  delete_invite: "Withdrew an invitation",
  join_org: "Joined the organisation",
  add_user: "Added a member",
  change_role: "Changed a member's role",
  remove_member: "Removed a member",
  create_api_key: "Created an API key",
  revoke_api_key: "Revoked an API key",
  use_api_key: "Used an API key",
  use_revoked_api_key: "Tried a revoked API key",
  failed_login: "Failed to log in",
  set_webhook_urls: "Changed the webhooks",
  replace_webhook_secret: "Replaced the signing secret",
  retry_webhook: "Retried a delivery",
  create_workflow: "Created a workflow",
  update_workflow: "Edited a workflow",
  delete_workflow: "Deleted a workflow",
  run_workflow: "Started a crawl",
  start_trial: "Started a trial run",
  stop_trial: "Stopped a trial run",
  upload_seed_file: "Uploaded a seed file",
  delete_seed_file: "Deleted a seed file",
  stop_crawl: "Stopped a crawl",
  cancel_crawl: "Cancelled a crawl",
  pause_crawl: "Paused a crawl",
  resume_crawl: "Resumed a crawl",
  scale_crawl: "Changed a crawl's workers",
  add_exclusion: "Added an exclusion",
  allow_trap: "Took back a trap",
  remove_exclusion: "Removed an exclusion",
  add_urls: "Added URLs to a crawl",
  patch_crawl: "Patched a crawl",
  archive_scrape: "Started an archived scrape",
  keep_job: "Kept a scrape job's crawl",
  upload_stream: "Uploaded an archive",
  upload_form: "Uploaded an archive by form",
  update_crawl: "Edited an item",
  delete_crawls: "Deleted crawls",
  delete_uploads: "Deleted uploads",
  delete_items: "Deleted items",
  start_qa: "Started a QA run",
  stop_qa: "Stopped a QA run",
  cancel_qa: "Cancelled a QA run",
  delete_qa: "Deleted QA runs",
  review_page: "Reviewed a page",
  add_note: "Added a note",
  edit_note: "Edited a note",
  delete_notes: "Deleted notes",
  open_browser: "Opened a login browser",
  navigate_browser: "Went to a page in a login browser",
  close_browser: "Closed a login browser",
  add_profile: "Saved a login profile",
  import_profile: "Made a login profile from a cookie file",
  replace_profile_login: "Replaced a profile's login from a cookie file",
  update_profile: "Edited a login profile",
  delete_profile: "Deleted a login profile",
  create_collection: "Created a collection",
  update_collection: "Edited a collection",
  delete_collection: "Deleted a collection",
  add_to_collection: "Added items to a collection",
  remove_from_collection: "Removed items from a collection",
  set_home_page: "Chose a collection's home page",
  set_thumbnail: "Set a collection's thumbnail",
  delete_thumbnail: "Removed a collection's thumbnail",
  create_dedupe_index: "Created a collection's deduplication index",
  purge_dedupe_index: "Rebuilt a collection's deduplication index",
  delete_dedupe_index: "Deleted a collection's deduplication index",
};

const spaced = (name: string) => name.replace(/([a-z])([A-Z])|_/g, "$1 $2").toLowerCase();

export const describeAction = (action: string) =>
  ACTIONS[action] ?? spaced(action).replace(/^./, (it) => it.toUpperCase());

// Those that tell a person something. The others are ids.
const DETAILS: Record<string, (value: never) => string> = {
  name: String,
  email: String,
  regex: String,
  readOnlyReason: String,
  role: (it: number) => `as ${roleName(it).toLowerCase()}`,
  access: (it: string) => `made ${it}`,
  fields: (it: string[]) => `changed: ${it.map(spaced).join(", ")}`,
  events: (it: string[]) => it.map((event) => EVENTS[event] ?? event).join(", ") || "no events",
  crawl_ids: (it: string[]) => plural(it.length, "item"),
  keys: (it: number) => `with ${plural(it, "API key")}`,
  invitations: (it: number) => `with ${plural(it, "invitation")}`,
  calls: (it: string[]) => `in that hour: ${it.map(spaced).join(", ")}`,
  count: (it: number) => `${plural(it, "wrong password")} in that hour`,
  scale: (it: number) => plural(it, "worker"),
  added: (it: number) => plural(it, "URL"),
  approved: (it: boolean) => (it ? "approved" : "rejected"),
  discard: (it: boolean) => (it ? "its pages were discarded" : ""),
  enabled: (it: boolean) => (it ? "shown" : "hidden"),
  readOnly: (it: boolean) => (it ? "switched on" : "switched off"),
  pauseOnQuota: (it: boolean) => (it ? "crawls pause" : "crawls stop"),
  storageQuota: (it: number) => (it ? `${bytes(it)} of storage` : ""),
  maxExecMinutesPerMonth: (it: number) => (it ? `${count(it)} minutes a month` : ""),
  extraExecMinutes: (it: number) => (it ? `${count(it)} extra minutes` : ""),
  giftedExecMinutes: (it: number) => (it ? `${count(it)} gifted minutes` : ""),
  maxConcurrentCrawls: (it: number) => (it ? `${plural(it, "crawl")} at once` : ""),
  maxPagesPerCrawl: (it: number) => (it ? `${plural(it, "page")} a crawl` : ""),
  refused: () => "refused, because it is in use",
};

export function describeDetails(details: Record<string, unknown>) {
  return Object.entries(DETAILS)
    .map(([name, inWords]) => (details[name] == null ? "" : inWords(details[name] as never)))
    .filter(Boolean)
    .join(" · ");
}
