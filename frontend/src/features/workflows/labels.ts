/** Describes a workflow's scope, schedule and settings in plain words. */

import cronstrue from "cronstrue";
import type { Schemas } from "@/api/client";
import { bytes, count, duration, plural } from "@/lib/format";
import { DEDUPE_LABEL, describeDedupe } from "@/shared/workflows/dedupe";
import { asList, type Config, sectionOf } from "@/shared/workflows/draft";

export const SCOPES = {
  path: "Pages under the address",
  prefix: "Pages in the same folder",
  host: "The whole site",
  domain: "The whole site and its subdomains",
  page: "Only the listed pages",
  "page-spa": "The listed pages and their # sections",
  custom: "Pages that match a pattern",
  any: "Every link, on any site",
};

export const RENDERERS: Record<string, string> = {
  browser: "In a browser",
  auto: "In a browser if they have scripts",
  http: "Without a browser",
};

export const BEHAVIOURS: Record<string, string> = {
  autoscroll: "Scroll to the end",
  autoplay: "Play audio and video",
  autofetch: "Fetch every image size",
  autoclick: "Open tabs, menus, galleries and Load more",
  siteSpecific: "Use the scripts for Instagram, Telegram, TikTok and X",
};

/** The default `clickSelector`, which leaves the choice to the crawler. */
export const ANY_CONTROL = "a";

export const behavioursOf = ({ behaviors }: Config) =>
  behaviors?.split(",").map((it) => it.trim()) ?? Object.keys(BEHAVIOURS);

/** Says what a config crawls. With one seed it names the site; with more it speaks of each. */
export function describeScope(config: Config, onlySeed?: string) {
  const url = onlySeed ? URL.parse(onlySeed) : null;
  const host = url?.host.replace(/^www\./, "");
  const folder = url ? host + url.pathname.replace(/[^/]*$/, "") : "each seed's folder";
  const site = host ?? "each seed's site";
  const seeds = url ? "this page" : "the listed pages";
  const type = config.scopeType ?? "prefix";
  const [depth, hops] = [config.depth ?? -1, config.extraHops ?? 0];
  const reach = {
    path: `every linked page under ${(onlySeed && sectionOf(onlySeed)) || "each seed's address"}`,
    prefix: `every linked page under ${folder}`,
    host: `every linked page on ${site}, but not on its subdomains`,
    domain: `every linked page on ${site} and its subdomains`,
    page: `only ${seeds}`,
    "page-spa": `${seeds}, and each section that is linked with a #`,
    custom: `${seeds}, and linked pages that match a pattern`,
    any: "every page that links lead to, on any site",
  }[type];
  const excluded = asList(config.exclude).length;
  const sentences = [
    `Crawls ${reach}.`,
    type !== "custom" && asList(config.include).length && "Pages that match a pattern count too.",
    type !== "page" && depth >= 0 && `Goes at most ${plural(depth, "link")} from a seed.`,
    hops && `Follows ${plural(hops, "link")} beyond that scope.`,
    excluded && `Leaves out pages that match ${excluded > 1 ? "an" : "the"} exclusion.`,
    config.limit && `Stops after ${plural(config.limit, "page")}.`,
    type === "any" && depth < 0 && !config.limit && "Without a limit it may never end.",
  ];
  return sentences.filter(Boolean).join(" ");
}

export function describeSchedule(schedule: string, timezone?: string) {
  if (!schedule.trim()) return "Only when started by hand";
  const zone = timezone ? ` (${timezone.replaceAll("_", " ")})` : "";
  try {
    const words = cronstrue.toString(schedule, { use24HourTimeFormat: true });
    const daily = /^At \d\d:\d\d$/.test(words) ? ", every day" : "";
    return words.replace(", only on ", ", every ") + daily + zone;
  } catch {
    return schedule + zone;
  }
}

type Settings = Schemas["RevisionOut"] | Schemas["WorkflowOut"];

/** Describes a workflow's settings by group and label. What is not set is left out. */
export function describeSettings(it: Settings, profileName?: string | null) {
  const config: Config = it.config ?? {};
  const seconds = (value?: number | null) => (value ? duration(value) : "");
  const inBrowser = config.renderer !== "http";
  const behaviours = behavioursOf(config).flatMap((name) => BEHAVIOURS[name] ?? []);
  const clicks = inBrowser && behavioursOf(config).includes("autoclick");
  const clickSelector = config.clickSelector === ANY_CONTROL ? "" : config.clickSelector;
  const custom = asList(config.customBehaviors).join("\n");
  const depth = config.depth ?? -1;
  const selectors = config.selectLinks?.join("\n") ?? "";
  return {
    Scope: {
      "Pages to crawl": SCOPES[config.scopeType ?? "prefix"],
      "Patterns to include": asList(config.include).join("\n"),
      "Patterns to exclude": asList(config.exclude).join("\n"),
      Depth: depth < 0 ? "" : `${plural(depth, "link")} from a seed`,
      "Beyond the scope": config.extraHops ? plural(config.extraHops, "link") : "",
      "Links are found by": selectors === "a[href]->href" ? "" : selectors,
      Sitemaps: config.useSitemap ? "Read" : "Not read",
      "robots.txt": config.useRobots ? "Obeyed" : "Not obeyed",
    },
    "Schedule and limits": {
      Schedule: describeSchedule(it.schedule, it.scheduleTimezone),
      [DEDUPE_LABEL]: describeDedupe(config, it.dedupeCollId),
      "Page limit": config.limit ? plural(config.limit, "page") : "None",
      "Time limit": seconds(it.crawlTimeout) || "None",
      "Size limit": it.maxCrawlSize ? bytes(it.maxCrawlSize) : "None",
      "If a seed fails": config.failOnFailedSeed ? "The crawl fails" : "",
    },
    Capture: {
      "Pages are loaded": RENDERERS[config.renderer ?? ""] ?? "In a browser, if the server has one",
      "On each page": inBrowser ? behaviours.join("\n") || "Nothing is done" : "",
      "What is clicked": (clicks && clickSelector) || "",
      "Custom behaviours": custom && !inBrowser ? `${custom}\n(not run without a browser)` : custom,
      "Links that behaviours add": config.alwaysAddBehaviorLinks ? "Followed beyond the scope" : "",
      "If a content check fails": config.failOnContentCheck ? "The crawl fails" : "",
      "Consent dialogs": inBrowser ? (config.dismissConsent === false ? "Left" : "Dismissed") : "",
      "Local and session storage": inBrowser && config.saveStorage ? "Archived" : "",
      Screenshots: inBrowser ? (config.screenshots === false ? "Not taken" : "Taken") : "",
      Adverts: config.blockAds ? "Blocked" : "",
      "Bad TLS certificates": config.skipTlsVerification ? "Accepted" : "",
      "Scans and images": config.ocr ? "Read with OCR" : "",
      "Audio and video": config.transcribe ? "Transcribed" : "",
      "Login profile": it.profileid ? profileName || "Another profile" : "",
      "Sign of being logged in": config.loggedInCheck ?? "",
      "Traps followed": asList(config.allowTraps).join("\n"),
      "Actions allowed": asList(config.allowActions).join("\n"),
      Workers: count(it.scale),
      "Tabs in each worker": config.workers ? count(config.workers) : "",
      "Longest wait for a page": seconds(config.pageLoadTimeout),
      "Wait after loading": seconds(config.postLoadDelay),
      "Longest time on a page": seconds(config.behaviorTimeout),
      "Pause between pages": seconds(config.pageExtraDelay),
      Language: config.lang ?? "",
      "User agent": config.userAgent ?? "",
      Proxy: it.proxyId ?? "",
      "Proxy rotation": config.proxyRotation ?? "",
      Sessions: config.sessionPool ? "Many, each with its own cookies" : "",
      "Crawler version": it.crawlerChannel === "default" ? "" : it.crawlerChannel,
    },
  };
}
